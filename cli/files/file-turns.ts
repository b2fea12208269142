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
import { SpanCensus } from "../output/span-census";
import { printable } from "../output/terminal";
import { listFiles, readSpans } from "./otlp-files";

const notify = (notice: string): void => console.error(printable(notice));

/** The turns of OTLP files, oldest first. Fails if there are none. */
export async function turnsOfFiles(paths: readonly string[], settings: Settings): Promise<Turn[]> {
  const removeContent = contentFilter(settings);
  const census = new SpanCensus();
  const spans: Span[] = [];
  for (const file of await listFiles(paths)) {
    for await (const batch of readSpans(file, notify)) {
      census.add(batch);
      for (const span of batch) spans.push(removeContent(span));
    }
  }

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
  if (turns.length === 0) throw new InputError(census.explainNoTurns(paths));
  if (unattributed.size > 0)
    notify(`Not used: ${countOf(unattributed.size, "voice span")} in traces that have no turn.`);
  turns.sort((a, b) => compareText(a.at, b.at) || compareText(a.id, b.id));
  return turns;
}
