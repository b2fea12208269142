// Pipecat ends a turn only once the bot has spoken, so a trace holds one answer at most, after any unanswered speech:
//
//   turn  ─────────────────────────────────────────────────
//   stt   ▇▇▇▇▇▇            ▇▇▇▇▇▇              ▇▇  over the answer: no new utterance
//   llm         ▇▇ failed         ▇▇▇▇
//   tts                              ▇▇▇▇▇▇
import { serviceSettings, type Settings } from "../../settings";
import { clampedEndMs, hadAttribute, lengthMs, serviceOf, startMs, type Span } from "../../spans/span";
import type { SpanTree } from "../../spans/span-tree";
import { blankTurn, TOLERANCE_MS, type TimelineTurn } from "../../turns/timeline";
import { countAt, spanWarnings } from "../requests";
import { tagsOf } from "../tags";
import {
  durationAt,
  firstByteAt,
  isTool,
  LLM,
  readAsrWait,
  readRequestWaits,
  readUsage,
  speechEndIn,
  STT,
  transcriptAt,
  TTS,
} from "./requests";

const OWN_TRACING = "use Pipecat's own tracing (enable_tracing=True) in place of OpenInference's.";
const NO_LATENCY = `OpenInference's spans do not time this turn. Give the agent a VAD analyzer and enable_metrics=True, or ${OWN_TRACING}`;
const NO_TRANSCRIPT = `The caller made a sound that was never transcribed, and the call ended. Check the recogniser, and ${OWN_TRACING}`;
const NOT_JUDGED = `This answer was cut as it began, and the spans do not say by what. To judge such turns, ${OWN_TRACING}`;

/** Pipecat's VAD takes this long, by default, to confirm that speech has started. */
const VAD_START_MS = 200;

interface Exchange {
  stt: Span | undefined;
  requests: Span[];
}

interface Trace {
  tree: SpanTree;
  settings: Settings;
  /** It ends last, so it is missing while the turn goes on. */
  turnSpan: Span | undefined;
  /** Null while that is unknown. */
  botSpoke: boolean | null;
  latencyMs: number | null;
}

export function readOpenInference(tree: SpanTree, settings: Settings): TimelineTurn[] {
  const [turnSpan] = tree.named("pipecat.conversation.turn");
  const services = tree.spans
    .filter((span) => [STT, LLM, TTS].includes(span.name) || isTool(span))
    .sort((a, b) => a.startUs - b.startUs);
  const heardAt = findFirstHeard(services);
  const isAside = (span: Span): boolean => span.name === STT && startMs(span) > (heardAt ?? Infinity);

  const exchanges: Exchange[] = [];
  for (const span of services.filter((service) => !isAside(service))) {
    if (span.name === STT || exchanges.length === 0) exchanges.push({ stt: undefined, requests: [] });
    const exchange = exchanges.at(-1);
    if (exchange && span.name === STT) exchange.stt = span;
    else exchange?.requests.push(span);
  }
  if (exchanges.length === 0) exchanges.push({ stt: undefined, requests: [] });

  const botSpoke = heardAt !== null || (turnSpan ? showsBotSpeech(turnSpan, services) : null);
  // The instrumentor never clears its latency, so a turn with no answer repeats an earlier one's. And speech between
  // a filler and the answer starts it again.
  const aside = services.find(isAside);
  const isRestarted = aside && services.some((span) => span.name === TTS && span.startUs > aside.startUs);
  const latencyMs =
    turnSpan && botSpoke && !isRestarted ? durationAt(turnSpan, "conversation.user_to_bot_latency") : null;
  const trace = { tree, settings, turnSpan, botSpoke, latencyMs };
  return exchanges.flatMap((exchange, at) => readExchange(exchange, at === exchanges.length - 1, trace) ?? []);
}

/** The first audio that was made before the caller spoke again. */
function findFirstHeard(services: readonly Span[]): number | null {
  let ready: number | null = null;
  for (const span of services) {
    if (span.name === TTS) ready ??= firstByteAt(span);
    else if (span.name === STT && ready !== null && startMs(span) <= ready) ready = null;
  }
  return ready;
}

const wasInterrupted = (turnSpan: Span): boolean => turnSpan.attributes["conversation.was_interrupted"] === true;

/** An interrupted turn ended at a barge-in or at a hang-up, and only a cascade's spans tell which. */
function showsBotSpeech(turnSpan: Span, services: readonly Span[]): boolean | null {
  if (!wasInterrupted(turnSpan) || hadAttribute(turnSpan, "output.value")) return true;
  const names = services.map(({ name }) => name);
  return names.lastIndexOf(STT) > names.lastIndexOf(TTS) ? false : null;
}

/** With no recogniser's span: a turn is opened by speech, unless it is the first or a request of the agent's opened it. */
function userSpokeIn(turnSpan: Span, { requests: [first] }: Exchange, { latencyMs }: Trace): boolean {
  if (countAt(turnSpan, "conversation.turn_number") === 1) return latencyMs !== null;
  return first === undefined || startMs(first) - startMs(turnSpan) > TOLERANCE_MS;
}

function readExchange(exchange: Exchange, isLast: boolean, trace: Trace): TimelineTurn | null {
  const { stt, requests } = exchange;
  const { turnSpan, tree, settings } = trace;
  const holder = stt ?? turnSpan;
  if (!holder) return null;
  const answered = isLast ? trace.botSpoke : false;
  const isUsers = stt !== undefined || (isLast && userSpokeIn(holder, exchange, trace));
  if (!isUsers && !answered) return null;
  const isOnlySound = stt && !answered && requests.length === 0 && !hadAttribute(stt, "input.value");
  // The caller hung up while speaking. After a longer time, the recogniser may have been down.
  if (isOnlySound && lengthMs(stt) <= settings.thresholds.unansweredMs) return null;

  const turn = blankTurn(holder, isUsers ? "user" : "agent");
  const number = turnSpan ? countAt(turnSpan, "conversation.turn_number") : null;
  turn.index = number ? number - 1 : null;
  turn.closedAt = turnSpan ? clampedEndMs(turnSpan) : null;
  turn.answered = isOnlySound ? null : answered;
  turn.speechStart = stt ? startMs(stt) - VAD_START_MS : null;
  turn.start = turn.speechStart ?? turn.start;
  turn.unmeasured = turnSpan ? (isOnlySound ? NO_TRANSCRIPT : NO_LATENCY) : null;
  turn.dimensions = { ...(stt && { architecture: "cascade" }), ...(turnSpan && tagsOf(turnSpan)) };
  turn.warnings = spanWarnings([holder, ...requests]);
  turn.usage = requests.flatMap((span) => (isTool(span) ? [] : readUsage(span.name === LLM ? "llm" : "tts", span)));

  const latencyMs = isUsers && isLast ? trace.latencyMs : null;
  const tts = requests.find((span) => span.name === TTS);
  const synthesised = answered && tts ? firstByteAt(tts) : null;
  const impliedEnd = latencyMs !== null && synthesised !== null ? Math.round(synthesised - latencyMs) : null;
  const speechEnd = (stt && speechEndIn(stt)) ?? impliedEnd;
  // Without its end of speech, a pause would pass for a lost answer. The transcript comes soon after it.
  turn.speechEnd = speechEnd ?? (stt && answered === false ? transcriptAt(stt) : null);
  turn.firstAudio = speechEnd !== null && latencyMs !== null ? Math.round(speechEnd + latencyMs) : synthesised;
  turn.reportedGapMs = latencyMs === null ? null : Math.round(latencyMs);
  turn.waits = readRequestWaits(requests, turn.firstAudio, tree);
  if (stt) {
    const { vadSilenceMs } = serviceSettings(settings, serviceOf(stt));
    const llm = requests.find((span) => span.name === LLM);
    turn.committed = llm ? startMs(llm) : null;
    turn.waits.push(readAsrWait(stt, speechEnd, vadSilenceMs ?? 0, tree));
    turn.usage.push(readUsage("asr", stt));
    turn.asrIncludesSilence = vadSilenceMs === undefined;
  }
  if (turnSpan && wasInterrupted(turnSpan)) withholdVerdict(turn, clampedEndMs(turnSpan), settings);
  return turn;
}

/** The next utterance is in another trace, so a cut-off or a collision would pass for a clean turn. */
function withholdVerdict(turn: TimelineTurn, cutAt: number, { thresholds }: Settings): void {
  const { speechEnd, firstAudio } = turn;
  if (speechEnd === null || firstAudio === null) return;
  const spokeAt = cutAt - VAD_START_MS;
  if (spokeAt >= firstAudio + thresholds.collisionMs && spokeAt - speechEnd > thresholds.cutOffPauseMs) return;
  turn.reportedGapMs = firstAudio - speechEnd;
  turn.firstAudio = null;
  turn.warnings.push(NOT_JUDGED);
}
