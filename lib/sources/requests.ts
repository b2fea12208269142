// What all readers do alike with the span of one request.
import { ATTRIBUTE } from "../../kit/convention";
import { clampedEndMs, endsBeforeItStarts, labelAt, numberAt, startMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import type { Wait } from "../turns/timeline";
import { plausibleMs } from "./durations";
import { engineTimeOf } from "./engine-spans";

/** Anything negative, or too large for a column, is no count. */
export function countAt(span: Span, key: string): number | null {
  const count = numberAt(span.attributes, key);
  return count !== null && count >= 0 && count < 2 ** 32 ? Math.round(count) : null;
}

/** The moment `offsetMs` after `us`, rounded once. */
export const momentAfter = (us: number, offsetMs: number): number => Math.round(us / 1000 + offsetMs);

export const providerOf = (span: Span): string | null =>
  labelAt(span.attributes, ATTRIBUTE.provider) ?? labelAt(span.attributes, "gen_ai.system");

const statedQueueMs = (request: Span): number | null => plausibleMs(numberAt(request.attributes, ATTRIBUTE.queueMs));

export const queueMsOf = (request: Span, tree: SpanTree): number | null =>
  statedQueueMs(request) ?? engineTimeOf(request, tree)?.queueMs ?? null;

export function waitFor(
  stage: Wait["stage"],
  span: Span,
  tree: SpanTree,
  timing: Pick<Wait, "until"> & Partial<Wait>,
): Wait {
  const engine = engineTimeOf(span, tree, timing.until);
  // A request can stay in the queue after the agent has given it up, and nobody waits for that.
  const patienceMs = timing.abandoned && timing.until !== null ? Math.max(timing.until - startMs(span), 0) : Infinity;
  const engineQueueMs = engine?.queueMs ?? null;
  const wait: Wait = {
    stage,
    spanId: span.spanId,
    from: startMs(span),
    until: null,
    end: clampedEndMs(span),
    abandoned: false,
    failed: span.failed,
    queueMs: statedQueueMs(span) ?? (engineQueueMs === null ? null : Math.min(engineQueueMs, patienceMs)),
    engine,
    label: labelAt(span.attributes, stage === "tool" ? ATTRIBUTE.toolName : ATTRIBUTE.model),
    provider: providerOf(span),
    usage: {
      inputTokens: countAt(span, ATTRIBUTE.inputTokens),
      cachedTokens: countAt(span, ATTRIBUTE.cachedTokens),
    },
  };
  return Object.assign(wait, timing);
}

/** Faults that any SDK can have, in the spans that one turn rests on. */
export function spanWarnings(spans: readonly Span[]): string[] {
  const faulty = spans.filter((span) => endsBeforeItStarts(span) || span.droppedBySender > 0);
  return faulty.flatMap((span) => [
    ...(endsBeforeItStarts(span)
      ? [`A ${span.name} span ends before it starts, so its end was not used. Check for a clock that steps back.`]
      : []),
    ...(span.droppedBySender > 0
      ? [
          `The sender's SDK dropped attributes or events of a ${span.name} span. Raise OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT and OTEL_SPAN_EVENT_COUNT_LIMIT.`,
        ]
      : []),
  ]);
}
