import { groupBy } from "../../lib/base/collections";
import { InputError } from "../../lib/base/errors";
import { countOf } from "../../lib/base/wording";
import { LIMITS, LONG_TRACE, countDistinct } from "../../lib/limits";
import type { Settings } from "../../lib/settings";
import { sourceOf } from "../../lib/sources";
import { contentFilter } from "../../lib/spans/content";
import { compareText, type Span } from "../../lib/spans/span";
import { deriveTurns } from "../../lib/turns/derive";
import type { Turn } from "../../lib/turns/turn";
import { waterfallOf } from "../../lib/turns/waterfall";
import type { RecordingOptions } from "../options/recording-flags";
import { SpanCensus } from "../output/span-census";
import { printable } from "../output/terminal";
import { listFiles, readSpans } from "./otlp-files";
import { sortFiles, spansOfRecordings, type FindCall } from "./recordings";

const notify = (notice: string): void => console.error(printable(notice));

/** The turns of OTLP files and recordings, oldest first. Fails if there are none. */
export async function turnsOfFiles(
  paths: readonly string[],
  settings: Settings,
  options: RecordingOptions = {},
): Promise<Turn[]> {
  const removeContent = contentFilter(settings);
  const census = new SpanCensus();
  const spans: Span[] = [];
  const { traces, recordings } = await sortFiles(await listFiles(paths));
  for (const file of traces) {
    for await (const batch of readSpans(file, notify, options.service)) {
      census.add(batch);
      for (const span of batch) spans.push(removeContent(span));
    }
  }

  const { thresholds } = settings;
  const traced =
    recordings.length === 0
      ? []
      : [...groupBy(spans, (span) => span.traceId).values()].flatMap((trace) => deriveTurns(trace, settings));
  const calls = groupBy(
    traced.sort((a, b) => a.timeline.start - b.timeline.start),
    ({ turn }) => turn.conversationId,
  );
  const findCall: FindCall = (id) =>
    (calls.get(id) ?? []).map((one) => ({ turn: one.turn, waterfall: waterfallOf(one, thresholds) }));
  for (const span of await spansOfRecordings(recordings, options, { thresholds, findCall, notify })) spans.push(span);

  const turns: Turn[] = [];
  const unattributed = new Set<string>();
  for (const [traceId, trace] of groupBy(spans, (span) => span.traceId)) {
    if (trace.length > LIMITS.spansPerTrace && countDistinct(trace) > LIMITS.spansPerTrace)
      notify(`Trace ${traceId}: ${LONG_TRACE}`);
    const derived = deriveTurns(trace, settings);
    for (const { turn } of derived) turns.push(turn);
    if (derived.length === 0)
      trace.filter((span) => sourceOf(span)).forEach((span) => unattributed.add(span.traceId + span.spanId));
  }
  if (turns.length === 0)
    throw new InputError(
      traces.length > 0 ? census.explainNoTurns(paths) : `No turns were found in ${paths.join(", ")}.`,
    );
  if (unattributed.size > 0)
    notify(`Not used: ${countOf(unattributed.size, "voice span")} in traces that have no turn.`);
  turns.sort((a, b) => compareText(a.at, b.at) || compareText(a.id, b.id));
  return turns;
}
