import { least } from "../../collections";
import { serviceSettings, type Settings } from "../../settings";
import { endMs, labelAt, startMs, type Span } from "../../span";
import { blankTurn, readyAt, type TimelineTurn } from "../../timeline";
import { endsBeforeItStarts, momentAfter, spanWarnings } from "../requests";
import {
  activeMs,
  isFirstTurn,
  isInstant,
  lengthMs,
  reportedLatencyMs,
  ttfbMs,
  wasInterrupted,
  type PipecatCall,
} from "./call";
import { clearlyGaveAudio, type Exchange } from "./exchanges";
import { asrWait, llmAndToolWaits, speechEndIn, ttsWaits } from "./waits";
import { WARNING } from "./warnings";

/** How far Pipecat's own latency may lie from the stages' total. The output queue can only add to it. */
const LATENCY_FIT_MS = { below: 50, above: 1000 };
/** With no transcript, a request this long after a sound is the agent taking the floor, not answering. */
const LONGEST_UNHEARD_COMMIT_MS = 3500;
/** The voice detector confirms speech at most this long after it began. */
const ONSET_DELAY_MS = 500;
/** A turn span that outlasts its own duration by more than this was closed by the timer after the last audio. */
const CLOSING_TIMER_MS = 1000;

/** `fits` is false when the requests cannot all belong to the turn span that holds them. */
export function readExchange(
  exchange: Exchange,
  previous: Exchange | undefined,
  next: Exchange | undefined,
  call: PipecatCall,
  settings: Settings,
): { turn: TimelineTurn; fits: boolean } {
  const { stts, llms, ttses, anchor } = exchange;
  const stt = stts.at(-1);
  // When the user speaks again before any audio, one span holds both utterances and describes the last.
  const isSuperseded =
    next !== undefined && next.stts.length > 0 && next.anchor.parentId === anchor.parentId && call.isInTurn(anchor);
  const turnSpan = isSuperseded ? undefined : call.turnOf(anchor);
  // An aside over a filler restarts Pipecat's own latency measurement.
  const latencyMs = turnSpan && !(exchange.hadAside && ttses.length > 1) ? reportedLatencyMs(turnSpan) : null;
  const answered = wasAnswered(exchange, next, turnSpan, isSuperseded, call);

  const synthesis = ttsWaits(exchange, answered, call.tree);
  const voiced = synthesis.waits.find((wait) => !wait.abandoned);
  const synthesised = answered && voiced ? readyAt(voiced) : null;
  const committed = stt && llms[0] ? startMs(llms[0]) : null;
  // Before 0.0.101 some recognisers counted from the start of speech, and only the latency attribute rules that out.
  const isTooOld = stt !== undefined && "gen_ai.system" in stt.attributes && latencyMs === null;
  const heardEnd = stt && !isTooOld ? speechEndIn(stt) : null;
  const impliedEnd = synthesised !== null && latencyMs !== null ? Math.round(synthesised - latencyMs) : null;
  const isReply =
    latencyMs !== null && (impliedEnd === null || startMs(anchor) - impliedEnd <= LONGEST_UNHEARD_COMMIT_MS);
  const initiator = stt || isReply ? "user" : "agent";
  const speechEnd = initiator === "user" ? (heardEnd ?? impliedEnd) : null;
  const firstAudio = speechEnd !== null && latencyMs !== null ? Math.round(speechEnd + latencyMs) : synthesised;

  const { vadSilenceMs } = serviceSettings(settings, labelAt(anchor.resource, "service.name"));
  const parts = [
    ...(stt ? [asrWait(stt, speechEnd, vadSilenceMs ?? 0, call.tree)] : []),
    llmAndToolWaits(exchange, previous?.llms.at(-1), call.tree),
    synthesis,
  ];
  const warnings = [
    ...spanWarnings([...stts, ...llms, ...ttses, ...(turnSpan ? [turnSpan] : [])]),
    ...parts.flatMap((part) => part.warnings),
  ];
  const isFinal = turnSpan !== undefined || !call.isInTurn(anchor);
  if (stt && answered && isFinal && latencyMs === null) {
    if (speechEnd !== null && firstAudio !== null) warnings.push(WARNING.inferred);
    else warnings.push(isTooOld ? WARNING.tooOld : WARNING.noSpeechEnd);
  }

  const turn: TimelineTurn = {
    ...blankTurn(stts[0] ?? anchor, initiator),
    ...beginning(exchange, previous, speechEnd, call),
    ...(turnSpan && answered ? ending(turnSpan, synthesis.waits.map(readyAt), call) : {}),
    closedAt: turnSpan && !endsBeforeItStarts(turnSpan) ? endMs(turnSpan) : null,
    speechEnd,
    committed,
    answered,
    firstAudio,
    reportedGapMs: latencyMs === null ? null : Math.round(latencyMs),
    waits: parts.flatMap((part) => part.waits),
    asrIncludesSilence: stt !== undefined && vadSilenceMs === undefined,
    dimensions: { architecture: "cascade" },
    warnings,
  };
  const queuedMs = firstAudio !== null && synthesised !== null ? firstAudio - synthesised : 0;
  const latencyFits = queuedMs >= -LATENCY_FIT_MS.below && queuedMs <= LATENCY_FIT_MS.above;
  // Pipecat opens a new turn once the bot has spoken, so one span cannot hold two answers.
  return { turn, fits: latencyFits && !(isSuperseded && answered) };
}

function wasAnswered(
  exchange: Exchange,
  next: Exchange | undefined,
  turnSpan: Span | undefined,
  isSuperseded: boolean,
  call: PipecatCall,
): boolean | null {
  const { ttses, anchor } = exchange;
  const resumedAt = isSuperseded && next?.stts[0] ? startMs(next.stts[0]) : Infinity;
  const wasHeard = (tts: Span): boolean =>
    clearlyGaveAudio(tts) && momentAfter(tts.startUs, ttfbMs(tts) ?? 0) < resumedAt;
  if (ttses.some(wasHeard) || (turnSpan && call.botSpokeIn(turnSpan))) return true;
  if (isSuperseded) return false;
  if (!call.isInTurn(anchor)) return ttses.length === 0 && (next !== undefined || call.isOver) ? false : null;
  // The call ended in this turn. Had the bot spoken after speech that the detector saw, there would be a latency.
  const wouldShow =
    ttses.length === 0 ||
    exchange.stts.some((stt) => speechEndIn(stt) !== null && !("gen_ai.system" in stt.attributes));
  return turnSpan && wasInterrupted(turnSpan) && call.isOver && wouldShow ? false : null;
}

function beginning(
  { stts, anchor }: Exchange,
  previous: Exchange | undefined,
  speechEnd: number | null,
  call: PipecatCall,
): Pick<TimelineTurn, "start" | "speechStart"> {
  const [first] = stts;
  // The span is backdated to the first sound since the last transcript, which may be a noise before the last reply.
  const notBefore = previous ? startMs(previous.anchor) - ONSET_DELAY_MS : -Infinity;
  if (first && !isInstant(first) && startMs(first) >= notBefore)
    return { start: startMs(first), speechStart: startMs(first) };

  const turnSpan = call.turnOf(anchor);
  const openedTheTurn =
    turnSpan &&
    !isFirstTurn(turnSpan) &&
    previous?.anchor.parentId !== turnSpan.spanId &&
    (first || speechEnd !== null);
  const start = least([openedTheTurn ? startMs(turnSpan) : null, speechEnd, first ? endMs(first) : startMs(anchor)]);
  return { start: Math.max(start ?? startMs(anchor), notBefore), speechStart: null };
}

/** The last audio is known only if the user cut it short or the closing timer ran after it. */
function ending(
  turnSpan: Span,
  audioReady: (number | null)[],
  call: PipecatCall,
): Pick<TimelineTurn, "lastAudio" | "playedOut" | "silences"> {
  const active = activeMs(turnSpan);
  const closedByTimer = active !== null && active > 0 && lengthMs(turnSpan) - active > CLOSING_TIMER_MS;
  const fellSilent = closedByTimer
    ? momentAfter(turnSpan.startUs, active)
    : call.wasBargedInto(turnSpan)
      ? endMs(turnSpan)
      : null;
  const resumed = closedByTimer ? least(audioReady.filter((ready) => ready !== null && ready > endMs(turnSpan))) : null;
  if (fellSilent !== null && resumed !== null)
    return { lastAudio: null, playedOut: false, silences: [{ from: fellSilent, to: resumed }] };
  return { lastAudio: fellSilent, playedOut: !wasInterrupted(turnSpan), silences: null };
}
