import { serviceSettings, type Settings } from "../../settings";
import { endMs, endsBeforeItStarts, serviceOf, startMs, type Span } from "../../spans/span";
import { blankTurn, readyAt, type TimelineTurn } from "../../turns/timeline";
import { spanWarnings } from "../requests";
import { reportedLatencyMs, wasInterrupted, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";
import { isKeypad } from "./facts";
import { hearExchange, timesEveryRequest, type Neighbours } from "./hearing";
import { findEarlierSound, findOnset } from "./onset";
import { estimatePlayout } from "./playout";
import { hasOldAttributeNames, isInstant, isToolCall, speechEndIn } from "./stage-spans";
import { asrWait, llmAndToolWaits, ttsWaits } from "./waits";
import { UNMEASURED, WARNING } from "./warnings";

/** Pipecat's own latency cannot end sooner than this before the first audio was made. An avatar can add any time. */
const LATENCY_SLACK_MS = 50;
/** With no transcript, a request this long after a sound is the agent taking the floor, not answering. */
const LONGEST_UNHEARD_COMMIT_MS = 3500;

/** A turn, with the spans that it was read from. */
export interface Reading {
  turn: TimelineTurn;
  /** The turn span that holds its requests, if that has arrived. */
  span: Span | undefined;
  requests: Span[];
  /** About when the answer would end if nobody stopped it. */
  dueToEnd?: number | null;
  /** For a remark of the agent's own: the end of a sound before it that gave no transcript. */
  soundEnd?: number | null;
}

export function readExchange(
  exchange: Exchange,
  neighbours: Neighbours,
  call: PipecatCall,
  settings: Settings,
): Reading {
  const { stts, llms, ttses, anchor } = exchange;
  const { previous, next } = neighbours;
  const stt = stts.at(-1);
  const isKeyed = stt !== undefined && isKeypad(stt);
  const { turnSpan, answered } = hearExchange(exchange, neighbours, call);

  const synthesis = ttsWaits(exchange, answered, timesEveryRequest(exchange, previous), call.tree);
  const voiced = synthesis.waits.find((wait) => !wait.abandoned);
  const synthesised = answered && voiced ? readyAt(voiced) : null;
  const statedMs = turnSpan && !isKeyed ? reportedLatencyMs(turnSpan) : null;
  // Before 0.0.101 some recognisers counted from the start of speech, and only the latency attribute rules that out.
  const isTooOld = stt !== undefined && hasOldAttributeNames(stt) && statedMs === null;
  const heardEnd = stt && !isTooOld ? speechEndIn(stt) : null;
  // Any later sound restarts Pipecat's measurement, which then is not this utterance's.
  const wasOverwritten =
    (exchange.hadAside && ttses.length > 1) ||
    (heardEnd !== null && heardEnd + (statedMs ?? Infinity) < (synthesised ?? 0) - LATENCY_SLACK_MS);
  const latencyMs = wasOverwritten ? null : statedMs;

  const impliedEnd = synthesised !== null && latencyMs !== null ? Math.round(synthesised - latencyMs) : null;
  const followsUtterance = previous !== undefined && previous.anchor.parentId === anchor.parentId;
  const isReply =
    latencyMs !== null &&
    !followsUtterance &&
    (impliedEnd === null || startMs(anchor) - impliedEnd <= LONGEST_UNHEARD_COMMIT_MS);
  const initiator = stt || isReply ? "user" : "agent";
  const speechEnd = initiator === "user" ? (heardEnd ?? impliedEnd) : null;
  const firstAudio = speechEnd !== null && latencyMs !== null ? Math.round(speechEnd + latencyMs) : synthesised;

  const { vadSilenceMs } = serviceSettings(settings, serviceOf(anchor));
  const parts = [
    ...(stt && !isKeyed ? [asrWait(stt, speechEnd, vadSilenceMs ?? 0, call.tree)] : []),
    llmAndToolWaits(exchange, previous?.llms.at(-1), call.tree),
    synthesis,
  ];
  const waits = parts.flatMap((part) => part.waits);
  const until = next ? startMs(next.anchor) : Infinity;
  const playout =
    answered && !exchange.wasRestarted ? estimatePlayout(exchange, firstAudio, turnSpan, until, call) : null;
  const warnings = [
    ...spanWarnings([...stts, ...llms, ...ttses, ...(turnSpan ? [turnSpan] : [])]),
    ...parts.flatMap((part) => part.warnings),
    ...(playout?.isEstimated && !waits.some(({ stage }) => stage === "tool") ? [WARNING.estimatedStall] : []),
    ...(stts[0] && findEarlierSound(stts[0])?.utterance === null ? [WARNING.earlierSound] : []),
  ];
  const lastLlm = llms.findLast((llm) => !waits.some((wait) => wait.spanId === llm.spanId && wait.auxiliary));
  const isFinal = turnSpan !== undefined || !call.isInTurn(anchor) || call.endedAt !== null;

  const turn: TimelineTurn = {
    ...blankTurn(stts[0] ?? anchor, initiator),
    ...findOnset(exchange, previous, speechEnd, call),
    lastAudio: playout?.lastAudio ?? null,
    playedOut: playout?.playedOut ?? false,
    silences: playout?.silences ?? null,
    closedAt: turnSpan && wasInterrupted(turnSpan) && !endsBeforeItStarts(turnSpan) ? endMs(turnSpan) : call.endedAt,
    awaitsAnswer:
      answered === true &&
      lastLlm !== undefined &&
      isToolCall(lastLlm) &&
      waits.at(-ttses.length - 1)?.stage !== "tool",
    speechEnd,
    committed: stt && llms[0] ? startMs(llms[0]) : null,
    answered,
    unmeasured: stt && answered && isFinal ? explainUnmeasured(stt, speechEnd, isTooOld) : null,
    firstAudio,
    reportedGapMs: latencyMs === null ? null : Math.round(latencyMs),
    waits,
    asrIncludesSilence: stt !== undefined && !isKeyed && vadSilenceMs === undefined,
    dimensions: { architecture: "cascade", ...(isKeyed && { input: "dtmf" }) },
    warnings,
  };
  return {
    turn,
    span: call.turnOf(anchor),
    requests: [...stts, ...llms, ...ttses],
    dueToEnd: playout?.dueToEnd ?? null,
    soundEnd: initiator === "agent" && !followsUtterance ? impliedEnd : null,
  };
}

/** Why an answered utterance would have no latency. */
function explainUnmeasured(stt: Span, speechEnd: number | null, isTooOld: boolean): string {
  if (isTooOld) return UNMEASURED.tooOld;
  if (isKeypad(stt) && speechEnd === null) return UNMEASURED.keypadTimeout;
  return speechEnd === null && isInstant(stt) ? UNMEASURED.missedByVad : UNMEASURED.closedEarly;
}
