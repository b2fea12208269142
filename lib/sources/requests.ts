// What all readers do alike with the span of one request.
import { ATTRIBUTE } from "../../kit/convention";
import { isPresent, sum } from "../collections";
import { clampedEndMs, endsBeforeItStarts, labelAt, lengthMs, numberAt, startMs, type Span } from "../span";
import type { SpanTree } from "../span-tree";
import type { Wait } from "../timeline";

/** No part of a turn takes an hour. A larger figure is a timestamp, or in the wrong unit. */
export const LONGEST_PLAUSIBLE_MS = 3_600_000;

export const plausibleMs = (ms: number | null): number | null =>
  ms !== null && ms >= 0 && ms <= LONGEST_PLAUSIBLE_MS ? ms : null;

/** An attribute in seconds, as milliseconds. It may be negative: each reader knows what that means. */
export function secondsAsMs(span: Span, key: string): number | null {
  const seconds = numberAt(span.attributes, key);
  return seconds !== null && Math.abs(seconds * 1000) <= LONGEST_PLAUSIBLE_MS ? seconds * 1000 : null;
}

/** Anything negative, or too large for a column, is no count. */
export function countAt(span: Span, key: string): number | null {
  const count = numberAt(span.attributes, key);
  return count !== null && count >= 0 && count < 2 ** 32 ? Math.round(count) : null;
}

/** The moment `offsetMs` after `us`, rounded once. */
export const momentAfter = (us: number, offsetMs: number): number => Math.round(us / 1000 + offsetMs);

export const providerOf = (span: Span): string | null =>
  labelAt(span.attributes, ATTRIBUTE.provider) ?? labelAt(span.attributes, "gen_ai.system");

export const queueMsOf = (request: Span, tree: SpanTree): number | null =>
  plausibleMs(numberAt(request.attributes, ATTRIBUTE.queueMs)) ?? engineQueueMs(request, tree);

export function waitFor(
  stage: Wait["stage"],
  span: Span,
  tree: SpanTree,
  timing: Pick<Wait, "until"> & Partial<Wait>,
): Wait {
  return {
    stage,
    from: startMs(span),
    end: clampedEndMs(span),
    abandoned: false,
    failed: span.failed,
    queueMs: queueMsOf(span, tree),
    label: labelAt(span.attributes, stage === "tool" ? ATTRIBUTE.toolName : ATTRIBUTE.model),
    provider: providerOf(span),
    usage: {
      inputTokens: countAt(span, ATTRIBUTE.inputTokens),
      cachedTokens: countAt(span, ATTRIBUTE.cachedTokens),
    },
    ...timing,
  };
}

const isOwnRequest = (span: Span): boolean => span.name.startsWith("voice.");

/** The queue time in vLLM's or SGLang's own spans. They run on another clock, so only their durations are used. */
function engineQueueMs(request: Span, tree: SpanTree): number | null {
  const queued = tree
    .descendants(request.spanId, isOwnRequest)
    .map((span) =>
      span.name === "prefill_waiting" ? lengthMs(span) : secondsAsMs(span, "gen_ai.latency.time_in_queue"),
    )
    .map(plausibleMs)
    .filter(isPresent);
  return queued.length > 0 ? sum(queued) : null;
}

/** Faults that any SDK can have, in the spans that one turn rests on. */
export function spanWarnings(spans: readonly Span[]): string[] {
  return spans.flatMap((span) => [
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
