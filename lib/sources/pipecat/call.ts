// A Pipecat trace sorted into its parts:  conversation > turn > stt, llm, tts
import { countBefore, greatest } from "../../collections";
import { endMs, endsBeforeItStarts, lengthMs, numberAt, startMs, type Span } from "../../span";
import type { SpanTree } from "../../span-tree";
import { TOLERANCE_MS } from "../../timeline";
import { plausibleMs, secondsAsMs } from "../durations";
import { momentAfter } from "../requests";

export const TOOL_RESULTS = "turnscope.tool_results";

const CASCADE_SPANS = ["stt", "llm", "tts"];
const REALTIME_SPANS = ["llm_request", "llm_response", "llm_tool_call", "llm_tool_result"];
/** Observers and services see a turn's boundary a few milliseconds apart. */
export const BOUNDARY_SLACK_MS = 50;

export class PipecatCall {
  readonly turns: Span[];
  /** The stt, llm and tts spans that can be trusted to belong here. */
  readonly requests: Span[] = [];
  /** Ids of the turns, arrived or not, that a speech-to-speech model took. */
  readonly realtimeTurnIds = new Set<string>();
  /** Ids of the turns that hold spans from another time, as when two calls share a tracing context. */
  readonly mixedTurnIds = new Set<string>();
  /** When the call ended, once its span has arrived. */
  readonly endedAt: number | null;
  readonly #conversationIds: Set<string | null>;
  readonly #newestTurnSeenAt: number;

  constructor(readonly tree: SpanTree) {
    const conversations = tree.named("conversation");
    this.turns = tree.named("turn");
    this.endedAt = greatest(conversations.map(endMs));
    this.#conversationIds = new Set([
      ...conversations.map((span) => span.spanId),
      ...this.turns.map((span) => span.parentId),
    ]);

    const realtime = tree
      .named(...REALTIME_SPANS)
      .filter((span) => span.scope.startsWith("pipecat") && this.isInTurn(span));
    for (const span of realtime) this.realtimeTurnIds.add(span.parentId ?? "");

    for (const span of tree.named(...CASCADE_SPANS)) {
      const turn = this.turnOf(span);
      const belongsToCall = this.isInTurn(span) || (span.parentId !== null && this.#conversationIds.has(span.parentId));
      if (!belongsToCall || this.realtimeTurnIds.has(span.parentId ?? "")) continue;
      if (turn && !fitsIn(turn, span)) this.mixedTurnIds.add(turn.spanId);
      else this.requests.push(span);
    }

    const inOpenTurns = [...this.requests, ...realtime].filter((span) => this.isInTurn(span) && !this.turnOf(span));
    this.#newestTurnSeenAt = greatest([...this.turns.map(startMs), ...inOpenTurns.map(endMs)]) ?? -Infinity;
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
    const endedNormally = !wasInterrupted(turn) && (activeMs(turn) ?? 0) >= 0;
    return reportedLatencyMs(turn) !== null || endedNormally || this.wasBargedInto(turn);
  }
}

function fitsIn(turn: Span, request: Span): boolean {
  if (endsBeforeItStarts(turn) || endsBeforeItStarts(request)) return true;
  // An stt span is backdated to the first sound, which may be long before its turn.
  const opened = request.name === "stt" ? endMs(request) : startMs(request);
  return opened >= startMs(turn) - BOUNDARY_SLACK_MS && startMs(request) <= endMs(turn) + BOUNDARY_SLACK_MS;
}

export const wasInterrupted = (turn: Span): boolean => turn.attributes["turn.was_interrupted"] === true;
export const isFirstTurn = (turn: Span): boolean => numberAt(turn.attributes, "turn.number") === 1;
export const reportedLatencyMs = (turn: Span): number | null =>
  plausibleMs(secondsAsMs(turn, "turn.user_bot_latency_seconds"));
/** The turn's length without the wait for its closing timer. It is negative when a leftover timer closed it. */
export const activeMs = (turn: Span): number | null => secondsAsMs(turn, "turn.duration_seconds");

/** Version 0.0.68 wrote seconds under the `_ms` name. */
export const ttfbMs = (request: Span): number | null =>
  secondsAsMs(request, "metrics.ttfb") ?? secondsAsMs(request, "metrics.ttfb_ms");
/** Before 1.2.0, speech spans covered a function call instead of the request. */
export const isInstant = (span: Span): boolean => Math.abs(lengthMs(span)) < 10;

export const gainedToolResult = (previous: Span | undefined, llm: Span): boolean =>
  previous !== undefined &&
  (numberAt(llm.attributes, TOOL_RESULTS) ?? 0) > (numberAt(previous.attributes, TOOL_RESULTS) ?? 0);

/** A transcript's time to first byte runs from the end of speech, silence wait included. */
export function speechEndIn(stt: Span): number | null {
  const ttfb = ttfbMs(stt);
  const end = ttfb !== null && hasTranscriptTime(stt) ? momentAfter(stt.endUs, -ttfb) : null;
  return end !== null && (isInstant(stt) || end >= startMs(stt) - TOLERANCE_MS) ? end : null;
}

/** An incomplete span ends when the turn is released, not with its transcript. */
export const hasTranscriptTime = (stt: Span): boolean =>
  stt.attributes["stt.incomplete"] !== true && !endsBeforeItStarts(stt);

/** Versions before 0.0.107. */
export const hasOldAttributeNames = (request: Span): boolean => "gen_ai.system" in request.attributes;
