// A Pipecat trace sorted into its parts:  conversation > turn > stt, llm, tts
//
// A turn span opens when the user is heard to speak, and closes at the next speech after the bot's, or 2.5 s after the
// bot falls silent. If the bot speaks outside a turn, that timer closes the next turn instead, early and with a negative
// duration, and the stages that follow hang on the conversation. So turn spans are hints, and requests go by their time.
import { countBefore, greatest, isPresent } from "../../base/collections";
import { endMs, endsBeforeItStarts, hadAttribute, lengthMs, numberAt, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { plausibleMs, secondsAsMs } from "../durations";
import { momentAfter } from "../requests";

const CASCADE_SPANS = ["stt", "llm", "tts"];
const REALTIME_SPANS = ["llm_request", "llm_response", "llm_tool_call", "llm_tool_result"];
/** Observers and services see a turn's boundary a few milliseconds apart. */
export const BOUNDARY_SLACK_MS = 50;
/** A turn span that outlasts its own duration by more than this was closed by the timer. */
const SHORTEST_CLOSING_TIMER_MS = 1000;

export const isPipecatSpan = (span: Span): boolean =>
  span.scope === "pipecat" ||
  span.scope === "pipecat.turn" ||
  // Some exports lose the scope.
  (span.scope === "" &&
    (CASCADE_SPANS.includes(span.name) ||
      ["llm_response", "llm_tool_call", "llm_tool_result"].includes(span.name) ||
      ["turn.number", "conversation.type", "service.operation"].some((key) => hadAttribute(span, key))));

export class PipecatCall {
  readonly turns: Span[];
  /** The stt, llm and tts spans of a cascade that can be trusted to belong here. */
  readonly requests: Span[] = [];
  /** The replies and tools of a speech-to-speech model, where Pipecat times them, and any synthesis that speaks for it. */
  readonly replies: Span[];
  /** Ids of the turns, arrived or not, that a speech-to-speech model took. */
  readonly realtimeTurnIds = new Set<string>();
  /** Ids of the turns that hold spans from another time, as when two calls share a tracing context. */
  readonly mixedTurnIds = new Set<string>();
  /** When the call ended, once its span has arrived. */
  readonly endedAt: number | null;
  /** The moments at which the closing timer shows that the bot fell silent, in order. */
  readonly fellSilentAt: number[];
  readonly #conversationIds: Set<string | null>;
  readonly #newestTurnSeenAt: number;

  constructor(readonly tree: SpanTree) {
    const conversations = tree.named("conversation");
    this.turns = tree.named("turn");
    this.endedAt = greatest(conversations.map(endMs));
    this.fellSilentAt = this.turns
      .map(timerStartedAt)
      .filter(isPresent)
      .sort((a, b) => a - b);
    this.#conversationIds = new Set([
      ...conversations.map((span) => span.spanId),
      ...this.turns.map((span) => span.parentId),
    ]);

    const realtime = tree.named(...REALTIME_SPANS).filter((span) => isPipecatSpan(span) && this.#isInCall(span));
    for (const span of realtime) if (this.isInTurn(span)) this.realtimeTurnIds.add(span.parentId ?? "");
    this.replies = realtime.filter(isTimedReply);
    const replyParents = new Set(this.replies.map((span) => span.parentId));

    for (const span of tree
      .named(...CASCADE_SPANS)
      .filter((request) => isPipecatSpan(request) && this.#isInCall(request))) {
      const turn = this.turnOf(span);
      if (replyParents.has(span.parentId) && span.name === "tts") this.replies.push(span);
      else if (replyParents.has(span.parentId) || this.realtimeTurnIds.has(span.parentId ?? "")) continue;
      else if (turn && !fitsIn(turn, span)) this.mixedTurnIds.add(turn.spanId);
      else this.requests.push(span);
    }

    const inOpenTurns = [...this.requests, ...realtime].filter((span) => this.isInTurn(span) && !this.turnOf(span));
    this.#newestTurnSeenAt = greatest([...this.turns.map(startMs), ...inOpenTurns.map(endMs)]) ?? -Infinity;
  }

  #isInCall(span: Span): boolean {
    return this.isInTurn(span) || (span.parentId !== null && this.#conversationIds.has(span.parentId));
  }

  /** Whether a span's parent is a turn, or could be one that is still open. Orphans belong to no call. */
  isInTurn(span: Span): boolean {
    if (span.parentId === null || this.#conversationIds.has(span.parentId)) return false;
    return (this.tree.get(span.parentId)?.name ?? "turn") === "turn";
  }

  turnOf(span: Span): Span | undefined {
    const parent = this.tree.get(span.parentId);
    return parent?.name === "turn" ? parent : undefined;
  }

  /** The first turn span that starts at or after a moment. */
  turnFrom(ms: number): Span | undefined {
    return this.turns[countBefore(this.turns, startMs, ms)];
  }

  turnAfter(turn: Span): Span | undefined {
    const next = this.turns[countBefore(this.turns, (span) => span.startUs, turn.startUs + 1)];
    return next && startMs(next) <= endMs(turn) + BOUNDARY_SLACK_MS ? next : undefined;
  }

  /** A hang-up sets `was_interrupted` too. Only after a barge-in does another turn follow. */
  wasBargedInto(turn: Span): boolean {
    const isFollowed =
      this.#newestTurnSeenAt >= endMs(turn) - BOUNDARY_SLACK_MS && this.#newestTurnSeenAt > startMs(turn);
    return wasInterrupted(turn) && isFollowed;
  }

  /** Pipecat ends a turn only after the bot has spoken, unless the call ends or a leftover timer fires. */
  botSpokeIn(turn: Span): boolean {
    const endedNormally = !wasInterrupted(turn) && !closedEarly(turn);
    return reportedLatencyMs(turn) !== null || endedNormally || this.wasBargedInto(turn);
  }
}

function fitsIn(turn: Span, request: Span): boolean {
  if (endsBeforeItStarts(turn) || endsBeforeItStarts(request)) return true;
  // An stt span is backdated to the first sound, which may be long before its turn.
  const opened = request.name === "stt" ? endMs(request) : startMs(request);
  return opened >= startMs(turn) - BOUNDARY_SLACK_MS && startMs(request) <= endMs(turn) + BOUNDARY_SLACK_MS;
}

/** Older versions wrote an instant for each event of a speech-to-speech model. */
const isTimedReply = ({ name, attributes }: Span): boolean =>
  name === "llm_response"
    ? "llm.interrupted" in attributes
    : attributes["gen_ai.operation.name"] === "execute_tool" || "gen_ai.tool.name" in attributes;

/** The turn's length without the wait for its closing timer. */
const activeMs = (turn: Span): number | null => secondsAsMs(turn, "turn.duration_seconds");

function timerStartedAt(turn: Span): number | null {
  const active = activeMs(turn);
  const closedByTimer = active !== null && !wasInterrupted(turn) && lengthMs(turn) - active > SHORTEST_CLOSING_TIMER_MS;
  return closedByTimer ? momentAfter(turn.startUs, active) : null;
}

export const closedEarly = (turn: Span): boolean => (activeMs(turn) ?? 0) < 0;
export const wasInterrupted = (turn: Span): boolean => turn.attributes["turn.was_interrupted"] === true;
export const isFirstTurn = (turn: Span): boolean => numberAt(turn.attributes, "turn.number") === 1;
/** From the last end of speech in the turn span to the audio that followed it. */
export const reportedLatencyMs = (turn: Span): number | null =>
  plausibleMs(secondsAsMs(turn, "turn.user_bot_latency_seconds"));
