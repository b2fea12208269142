import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../lib/base/collections";
import { requestsInFile } from "../lib/otlp/file";
import { DEFAULT_SETTINGS } from "../lib/settings";
import { contentFilter } from "../lib/spans/content";
import type { Span } from "../lib/spans/span";
import { deriveTurns } from "../lib/turns/derive";

export const ROOT = join(import.meta.dirname, "..");
export const fixture = (...path: string[]) => join(ROOT, "fixtures", ...path);
export const readJson = (path: string) => JSON.parse(readFileSync(path, "utf8"));

export const CAPTURES = ["pipecat", "livekit"].flatMap((source) =>
  readdirSync(fixture(source)).map((name) => `${source}/${name}`),
);

export const ADD_ON_CAPTURES = readdirSync(fixture("add-on")).map((name) => `add-on/${name}`);

export const exportFiles = (name: string) =>
  readdirSync(fixture(name))
    .filter((file) => /\.pb$|\.otlp\.json$/.test(file))
    .sort()
    .map((file) => fixture(name, file));

/** A fresh copy in the order that it was exported, content and all. */
export const spansOf = (name: string): Span[] =>
  exportFiles(name).flatMap((file) => [...requestsInFile(readFileSync(file))].flatMap((request) => request.spans));

export function turnsFrom(spans: Span[], settings = DEFAULT_SETTINGS) {
  const traces = groupBy(spans.map(contentFilter(settings)), (span) => span.traceId);
  return [...traces.values()].flatMap((trace) => deriveTurns(trace, settings).map(({ turn }) => turn));
}

export const byEnd = (spans: Span[]) => spans.toSorted((a, b) => a.endUs - b.endUs);

/** The `position`th span of a name, by start. */
export function nth(spans: Span[], name: string, position: number) {
  const span = spans.filter((candidate) => candidate.name === name).sort((a, b) => a.startUs - b.startUs)[position];
  if (!span) throw new Error(`The fixture has no ${name} span number ${position}`);
  return span;
}

const CALL_SPANS = ["voice.conversation", "conversation", "agent_session"];
const CLOSING_SPANS = ["session_close", "drain_agent_activity", "on_exit"];

/** One long call, made by playing a fixture's call several times over. */
export function repeated(name: string, times: number): Span[] {
  const spans = spansOf(name);
  const call = spans.find((span) => CALL_SPANS.includes(span.name));
  if (!call) throw new Error(`${name} has no span for the whole call`);
  const lengthUs = call.endUs - call.startUs;
  const copies = Array.from({ length: times }, (_, round) => {
    const shift = round * lengthUs;
    const id = (old: string) => (old === call.spanId ? old : round.toString(16).padStart(4, "0") + old.slice(4));
    return spans
      .filter(
        (span) =>
          span !== call && span.traceId === call.traceId && (round === times - 1 || !CLOSING_SPANS.includes(span.name)),
      )
      .map((span) => ({
        ...span,
        spanId: id(span.spanId),
        parentId: span.parentId && id(span.parentId),
        startUs: span.startUs + shift,
        endUs: span.endUs + shift,
        events: span.events.map((event) => ({ ...event, timeUs: event.timeUs + shift })),
      }));
  });
  return [...copies.flat(), { ...call, endUs: call.startUs + times * lengthUs }];
}
