import { groupBy, least } from "../base/collections";
import type { Settings } from "../settings";
import { clampedEndMs, startMs, type Span } from "../spans/span";
import { SpanTree } from "../spans/span-tree";
import { holdsSeveralCalls, learnFacts, sourceIn } from "../turns/call-facts";
import { deriveTurns, type DerivedTurn } from "../turns/derive";

/** The part of one trace that one call's turns were read from. */
export interface TracedCall {
  conversationId: string;
  tree: SpanTree;
  turns: DerivedTurn[];
  /** The framework's span for the whole call. It comes last, or never. */
  callSpan: Span | undefined;
  startMs: number;
  /** Null until the call's span has arrived. */
  endMs: number | null;
}

/** The calls in the spans of any number of traces, earliest first. */
export function callsIn(spans: readonly Span[], settings: Settings): TracedCall[] {
  return [...groupBy(spans, (span) => span.traceId).values()]
    .flatMap((trace) => callsOfTrace(new SpanTree(trace), settings))
    .sort((a, b) => a.startMs - b.startMs);
}

function callsOfTrace(trace: SpanTree, settings: Settings): TracedCall[] {
  const facts = learnFacts(new Map(), trace.spans, settings);
  const source = sourceIn(facts);
  if (!source) return [];
  const callOf = (span: Span): string | null => {
    const holder = trace.closest(span, (above) => source.recognises(above) && source.callOf(above) !== null);
    return holder ? source.callOf(holder) : null;
  };
  // Calls that share a trace are parted as `deriveTurns` parts them, so that each alone gives the same turns.
  const trees = holdsSeveralCalls(facts, source)
    ? [...groupBy(trace.spans, callOf)].flatMap(([call, spans]) => (call ? [new SpanTree(spans)] : []))
    : [trace];

  return trees.flatMap((tree) => {
    const turns = deriveTurns(tree.spans, settings);
    const [first] = turns;
    if (!first) return [];
    // An engine's span is on another clock, and the span of a caller's own code may be far older than the call.
    const ownSpans = tree.spans.filter((span) => source.recognises(span));
    const callSpan = ownSpans.find((span) => span.name === source.callSpanName);
    return {
      conversationId: first.turn.conversationId,
      tree,
      turns,
      callSpan,
      startMs: callSpan ? startMs(callSpan) : (least([first.timeline.start, ...ownSpans.map(startMs)]) ?? 0),
      endMs: callSpan ? clampedEndMs(callSpan) : null,
    };
  });
}
