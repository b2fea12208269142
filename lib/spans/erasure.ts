import { callsIn } from "../detail/calls";
import type { Settings } from "../settings";
import { SOURCES } from "../sources";
import { labelAt, type Span } from "./span";
import { SpanTree } from "./span-tree";

export const CONVERSATION_ID_KEYS = [...new Set(SOURCES.flatMap((source) => source.conversationIdKeys))];

/** Which spans of a trace that mentions a conversation are that conversation's: all, unless other calls share it. */
export function spansOfConversation(trace: readonly Span[], conversationId: string, settings: Settings): Span[] {
  const calls = callsIn(trace, settings);
  const idsOf = (isOwn: boolean): Set<string> =>
    new Set(
      calls
        .filter((call) => (call.conversationId === conversationId) === isOwn)
        .flatMap((call) => call.tree.spans.map((span) => span.spanId)),
    );
  const [own, others] = [idsOf(true), idsOf(false)];
  if (others.size === 0) return [...trace];
  const tree = new SpanTree(trace);
  const namesIt = (span: Span): boolean =>
    CONVERSATION_ID_KEYS.some((key) => labelAt(span.attributes, key) === conversationId);
  return trace.filter(
    (span) => own.has(span.spanId) || (!others.has(span.spanId) && Boolean(tree.closest(span, namesIt))),
  );
}
