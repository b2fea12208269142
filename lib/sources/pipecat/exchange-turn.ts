import { ATTRIBUTE } from "../../../kit/convention";
import { serviceSettings, type Settings } from "../../settings";
import { endMs, endsBeforeItStarts, hadAttribute, numberAt, serviceOf, startMs, type Span } from "../../span";
import { blankTurn, readyAt, type TimelineTurn } from "../../timeline";
import { spanWarnings } from "../requests";
import { beginning, ending } from "./bounds";
import { hasOldAttributeNames, reportedLatencyMs, speechEndIn, wasInterrupted, type PipecatCall } from "./call";
import type { Exchange } from "./exchanges";
import { hearingOf } from "./hearing";
import { asrWait, llmAndToolWaits, ttsWaits } from "./waits";
import { WARNING } from "./warnings";

/** How far Pipecat's own latency may lie from the stages' total. The output queue can only add to it. */
const LATENCY_FIT_MS = { below: 50, above: 1000 };
/** With no transcript, a request this long after a sound is the agent taking the floor, not answering. */
const LONGEST_UNHEARD_COMMIT_MS = 3500;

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
  const { turnSpan, answered, isSuperseded } = hearingOf(exchange, previous, next, call);
  // An aside over a filler restarts Pipecat's own latency measurement.
  const latencyMs = turnSpan && !(exchange.hadAside && ttses.length > 1) ? reportedLatencyMs(turnSpan) : null;

  const synthesis = ttsWaits(exchange, answered, call.tree);
  const voiced = synthesis.waits.find((wait) => !wait.abandoned);
  const synthesised = answered && voiced ? readyAt(voiced) : null;
  const committed = stt && llms[0] ? startMs(llms[0]) : null;
  // Before 0.0.101 some recognisers counted from the start of speech, and only the latency attribute rules that out.
  const isTooOld = stt !== undefined && hasOldAttributeNames(stt) && latencyMs === null;
  const heardEnd = stt && !isTooOld ? speechEndIn(stt) : null;
  const impliedEnd = synthesised !== null && latencyMs !== null ? Math.round(synthesised - latencyMs) : null;
  const isReply =
    latencyMs !== null && (impliedEnd === null || startMs(anchor) - impliedEnd <= LONGEST_UNHEARD_COMMIT_MS);
  const initiator = stt || isReply ? "user" : "agent";
  const speechEnd = initiator === "user" ? (heardEnd ?? impliedEnd) : null;
  const firstAudio = speechEnd !== null && latencyMs !== null ? Math.round(speechEnd + latencyMs) : synthesised;

  const { vadSilenceMs } = serviceSettings(settings, serviceOf(anchor));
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
    ...(turnSpan && answered && !exchange.wasRestarted ? ending(turnSpan, synthesis.waits.map(readyAt), call) : {}),
    closedAt: turnSpan && wasInterrupted(turnSpan) && !endsBeforeItStarts(turnSpan) ? endMs(turnSpan) : call.endedAt,
    awaitsAnswer: answered === true && isToolCall(llms.at(-1)),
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
  return { turn, fits: latencyFits && !(isSuperseded && answered && stt !== undefined) };
}

/** Tokens but no text, on a span that does carry its content. */
const isToolCall = (llm: Span | undefined): boolean =>
  llm !== undefined &&
  hadAttribute(llm, "input") &&
  !hadAttribute(llm, "output") &&
  (numberAt(llm.attributes, ATTRIBUTE.outputTokens) ?? 0) > 0;
