// A kit call's spans, sorted into the subtrees that can be read apart.
import { SPAN } from "../../kit/convention";
import { isEngineSpan } from "../sources/engine-spans";
import { kit } from "../sources/kit";
import { startMs, toMs, type Span } from "../span";

/** A turn with all below it, whether or not the turn's own span has come, or a subtree that lies in no turn. */
export interface Family {
  /** The id of its topmost span. */
  root: string;
  spans: Span[];
  /** The earliest that any of it can begin, and the latest that a span does. An engine's clock does not count. */
  firstMs: number;
  lastMs: number;
}

/** `callId` is the span that the turns lie under. Null if the spans' parents make no such subtrees. */
export function familiesOf(byId: ReadonlyMap<string, Span>, callId: string | null): Map<string, Family> | null {
  const families = new Map<string, Family>();
  for (const span of byId.values()) {
    const root = rootOf(span, byId, callId);
    if (root === null) return null;
    const family = families.get(root) ?? { root, spans: [], firstMs: Infinity, lastMs: -Infinity };
    families.set(root, family);
    family.spans.push(span);
    if (span.spanId === callId || isEngineSpan(span)) continue;
    family.firstMs = Math.min(family.firstMs, startMs(span));
    family.lastMs = Math.max(family.lastMs, startMs(span));
    if (span.name === SPAN.turn)
      for (const { timeUs } of span.events) family.firstMs = Math.min(family.firstMs, toMs(timeUs));
  }
  return families;
}

export function rootOf(span: Span, byId: ReadonlyMap<string, Span>, callId: string | null): string | null {
  for (let [current, steps] = [span, 0]; steps <= byId.size; steps++) {
    const { name, spanId, parentId } = current;
    if (name === SPAN.turn || spanId === callId || parentId === null || parentId === callId) return spanId;
    const parent = byId.get(parentId);
    if (!parent) return parentId;
    // The reader does not see engines' spans, so it would take this one for an orphan.
    if (isEngineSpan(parent) && kit.recognises(span)) return null;
    current = parent;
  }
  return null;
}
