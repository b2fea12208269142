import type { Settings } from "../settings";
import { hasLookupHash, LOOKUP_ATTRIBUTE } from "../spans/lookup";
import type { Span } from "../spans/span";
import { deriveTurns } from "../turns/derive";

/** Of the calls that share one trace, those that a lookup key belongs to: the ones that would get it as a dimension. */
export function callsWithHash(trace: readonly Span[], hashes: readonly string[], settings: Settings): string[] {
  const marked = trace.map((span) => ({
    ...span,
    attributes: { ...span.attributes, [LOOKUP_ATTRIBUTE]: hasLookupHash(span, hashes) ? "found" : "" },
  }));
  const derived = deriveTurns(marked, { ...settings, dimensions: { lookup: LOOKUP_ATTRIBUTE } });
  return [...new Set(derived.filter(({ turn }) => turn.dimensions.lookup).map(({ turn }) => turn.conversationId))];
}
