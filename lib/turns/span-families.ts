// A call's spans, sorted into the subtrees that lie straight under the call. A reader follows parent links within one,
// and goes by time from one to the next.
import { groupBy } from "../base/collections";
import { sourceOf } from "../sources";
import { isEngineSpan } from "../sources/engine-spans";
import type { Source } from "../sources/source";
import { endMs, startMs, toMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";

export interface Family {
  /** The id of its topmost span, which need not have arrived. */
  root: string;
  spans: Span[];
  /** It can change no turn before this. Infinity if it has none of the source's spans. */
  firstMs: number;
  /** No turn that starts after this needs it. */
  lastMs: number;
}

/** The add-on and the kit write the same spans. */
export const isSpanOf = (source: Source, span: Span): boolean => sourceOf(span)?.callSpanName === source.callSpanName;

export const endsCall = ({ callSpanName, hangUpSpanName }: Source, { name }: Span): boolean =>
  name === callSpanName || name === hangUpSpanName;

/** `callId` is the parent of the turns. */
export function groupIntoFamilies(tree: SpanTree, source: Source, callId: string | null): Family[] {
  const call = tree.get(callId);
  const above = tree.get(call?.parentId ?? null);
  const isCall = !call || (endsCall(source, call) && !(above && tree.closest(above, (span) => isSpanOf(source, span))));
  const isUnderCall = ({ parentId }: Span): boolean => parentId === null || (isCall && parentId === callId);
  // Spans whose parents lead round in a circle have no top.
  const subtrees = groupBy(tree.spans, (span) =>
    tree.closest(span, (top) => isUnderCall(top) || !tree.get(top.parentId)),
  );

  const families = new Map<string, Family>();
  for (const [top, spans] of subtrees) {
    const own = spans.filter((span) => isSpanOf(source, span));
    const hasEngines = own.length < spans.length && spans.some(isEngineSpan);
    // Other libraries' spans may share a parent that lasts as long as the call.
    const joinsSiblings = top && !isUnderCall(top) && (own.length > 0 || hasEngines);
    const root = (joinsSiblings ? top.parentId : (top ?? spans[0])?.spanId) ?? "";
    const family = families.get(root) ?? { root, spans: [], firstMs: Infinity, lastMs: -Infinity };
    families.set(root, family);
    family.spans.push(...spans);
    for (const span of own) cover(family, span, source);
    // An engine's clock may be minutes off, so its spans are kept until the request that they served has come.
    if (own.length === 0) for (const span of spans) extend(family, hasEngines ? Infinity : endMs(span));
  }
  return [...families.values()];
}

function cover(family: Family, span: Span, source: Source): void {
  if (endsCall(source, span)) return extend(family, Infinity);
  for (const ms of [startMs(span), endMs(span), ...span.events.map(({ timeUs }) => toMs(timeUs))]) {
    family.firstMs = Math.min(family.firstMs, ms);
    extend(family, ms);
  }
}

function extend(family: Family, ms: number): void {
  family.lastMs = Math.max(family.lastMs, ms);
}
