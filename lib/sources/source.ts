import type { Settings } from "../settings";
import type { Attributes, Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import type { TimelineTurn } from "../turns/timeline";
import type { Turn } from "../turns/turn";

export type CallTotals = Pick<Turn, "billedUsd" | "requestsMs">;

/** All that Turnscope knows about one framework. */
export interface Source {
  name: string;
  /** For a framework that can be traced in both ways: its own spans read short of what callers hear. */
  instrumentation?: "framework" | "add-on";
  recognises(span: Span): boolean;
  /** String attributes that hold no content and are worth keeping, beyond those that every source keeps. */
  keptStrings: readonly string[];
  /** Whether a number under this key is one of the source's own measurements. */
  keepsNumber(key: string): boolean;
  /** Numbers that the reader needs out of a span's content, taken before that content is removed. */
  factsFromContent?(span: Span): Attributes;
  /** The span that covers a whole call. It comes last, or never. */
  callSpanName: string;
  /** A span that comes before that one, and also tells every turn that the call is over. */
  hangUpSpanName?: string;
  /** A span that lies straight under the call, once for each turn. */
  turnSpanName: string;
  /** A span that tells how a turn stands while it hangs. */
  progressSpanName?: string;
  /** Each turn is read from its own subtree and the start of the next, and not found by time. */
  turnsStandAlone?: true;
  /** All of a call comes at once, when it is over. So its lateness is no sign of an outage or a wrong clock. */
  comesAfterCall?: true;
  /** Span or resource attributes that name the conversation, the preferred one first. */
  conversationIdKeys: readonly string[];
  /** What tells this span and its descendants from another call in the same trace. */
  callOf(span: Span): string | null;
  /**
   * A turn may depend on the user turns just before and after it, and no further: see `turns/call-window.ts`.
   * The tree has no engine's spans; `waitFor` reads those.
   */
  read(tree: SpanTree, settings: Settings): TimelineTurn[];
  /** What is known only of the whole call. Its last turn carries it. */
  totalsOf?(tree: SpanTree): CallTotals | undefined;
}
