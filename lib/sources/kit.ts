import { ATTRIBUTE, EVENT, SCORE_PREFIX, SPAN } from "../../kit/convention";
import { least } from "../base/collections";
import {
  clampedEndMs,
  endMs,
  hadAttribute,
  knownEndMs,
  labelAt,
  numberAt,
  startMs,
  toMs,
  type Span,
} from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import { blankTurn, TOLERANCE_MS, type Interval, type Overlap, type TimelineTurn, type Wait } from "../turns/timeline";
import { OVERLAP_KINDS, type OverlapKind } from "../turns/turn";
import { LONGEST_PLAUSIBLE_MS, plausibleMs } from "./durations";
import { REQUEST_LABELS, requestDimensions } from "./kit-dimensions";
import { excuseUnsentAudio, findSetUpMistake, MISTAKE } from "./kit-mistakes";
import { readPauses } from "./kit-pauses";
import { kitCharges, readOutput } from "./kit-usage";
import { countAt, spanWarnings, waitFor } from "./requests";
import type { Source } from "./source";
import { tagsOf } from "./tags";
import { chargeTo } from "./usage";

const SPAN_NAMES = new Set<string>(Object.values(SPAN));
const ATTRIBUTE_NAMES = new Set<string>(Object.values(ATTRIBUTE));
const STAGE_OF = new Map<string, Wait["stage"]>([
  [SPAN.asr, "asr"],
  [SPAN.llm, "llm"],
  [SPAN.tool, "tool"],
  [SPAN.tts, "tts"],
]);

const TURN_DIMENSIONS = Object.entries({
  transport: ATTRIBUTE.transport,
  architecture: ATTRIBUTE.architecture,
  agent: ATTRIBUTE.agentName,
  node: ATTRIBUTE.flowNode,
  input: ATTRIBUTE.input,
});

export const kit: Source = {
  name: "kit",
  recognises: (span) => SPAN_NAMES.has(span.name),
  keptStrings: [
    ATTRIBUTE.endReason,
    ATTRIBUTE.observes,
    ATTRIBUTE.pausesMs,
    ATTRIBUTE.overlapStrategy,
    ...TURN_DIMENSIONS.map(([, key]) => key),
    ...REQUEST_LABELS,
  ],
  keepsNumber: (key) => ATTRIBUTE_NAMES.has(key) || key.startsWith(SCORE_PREFIX),
  callSpanName: SPAN.conversation,
  turnSpanName: SPAN.turn,
  turnsStandAlone: true,
  conversationIdKeys: [ATTRIBUTE.conversationId],
  callOf: (span) => (span.name === SPAN.turn ? labelAt(span.attributes, ATTRIBUTE.conversationId) : null),
  read: (tree) => readKitTurns(tree, wasTakenUp),
};

export function readKitTurns(tree: SpanTree, counts: (turn: TimelineTurn) => boolean): TimelineTurn[] {
  const finished = tree
    .named(SPAN.turn)
    .filter((span) => span.attributes[ATTRIBUTE.noise] !== true)
    .map((span) => readTurn(span, tree));
  const turns = [...finished.filter(counts), ...unfinishedTurns(tree)];
  excuseUnsentAudio(turns);
  chargeTo(turns, kitCharges(tree, turns));
  return turns;
}

const isTurn = (span: Span): boolean => span.name === SPAN.turn;
const partsOf = (turnId: string, tree: SpanTree): Span[] =>
  tree.descendants(turnId, isTurn).filter((span) => SPAN_NAMES.has(span.name));

/** Speech that the agent never committed is no turn, unless a recogniser that hung or failed is the reason. */
export const wasTakenUp = ({ initiator, committed, answered, speechEnd, waits }: TimelineTurn): boolean =>
  initiator === "agent" ||
  committed !== null ||
  answered !== false ||
  waits.some((wait) => wait.stage !== "asr" || (wait.abandoned && speechEnd !== null));

/** A speculative request that was thrown away while the user was still speaking is no part of the answer. */
const wasDiscarded = (part: Span, speechEnd: number | null, firstAudio: number | null): boolean =>
  part.attributes[ATTRIBUTE.cancelled] === true &&
  endMs(part) < Math.min(speechEnd ?? -Infinity, firstAudio ?? Infinity);

function readTurn(span: Span, tree: SpanTree): TimelineTurn {
  const parts = partsOf(span.spanId, tree);
  const speechEnd = moments(span, EVENT.speechEnd).at(-1) ?? null;
  const committed = moments(span, EVENT.committed).at(-1) ?? null;
  const firstAudio = moments(span, EVENT.firstAudio)[0] ?? null;
  const lastAudio = moments(span, EVENT.lastAudio).at(-1) ?? null;
  const has = (...names: string[]): boolean => span.events.some((event) => names.includes(event.name));
  const userSpoke =
    has(EVENT.speechStart, EVENT.speechEnd, EVENT.committed) || parts.some((part) => part.name === SPAN.asr);
  const speechStart = userSpoke ? (moments(span, EVENT.speechStart)[0] ?? startMs(span)) : null;
  const overlaps = readOverlaps(span, parts, lastAudio);
  const playback = parts.find((part) => part.name === SPAN.playback);
  const client = playback ? readClientReport(playback) : null;
  const answerParts = parts.filter(
    (part) => part.attributes[ATTRIBUTE.background] !== true && !wasDiscarded(part, speechEnd, firstAudio),
  );
  const index = numberAt(span.attributes, ATTRIBUTE.turnIndex);
  // At the SDK's event limit the audio events may be among those dropped.
  const hasAudio = has(EVENT.firstAudio, EVENT.lastAudio);
  const mistake = hasAudio ? null : findSetUpMistake(span, answerParts);
  const answered = hasAudio || (mistake !== null || span.droppedBySender > 0 ? null : false);

  const waits = readWaits(answerParts, tree);
  const warnings = spanWarnings([span, ...parts]);
  const faults = mistake
    ? [mistake]
    : [
        ...(userSpoke && !has(EVENT.speechEnd) ? [MISTAKE.noSpeechEnd] : []),
        ...(answered && !has(EVENT.firstAudio) ? [MISTAKE.noFirstAudio] : []),
      ];
  warnings.push(...faults);
  if ([span, ...parts].some((part) => part.events.some((event) => !isNear(part, toMs(event.timeUs))))) {
    warnings.push(
      "An event lies over an hour from its span and was ignored. Check the unit and the clock of event times.",
    );
  }
  if (playback && !client && !leavesOutWhatItCannotTell(playback)) {
    warnings.push(
      `The client's report was ignored: it needs ${ATTRIBUTE.clientWaitMs} and ${ATTRIBUTE.clientBufferMs} as numbers of 0 or more.`,
    );
  }

  return Object.assign(blankTurn(span, userSpoke ? "user" : "agent"), {
    index: index !== null && Number.isSafeInteger(index) ? index : null,
    start: speechStart ?? startMs(span),
    closedAt: knownEndMs(span),
    speechStart,
    speechEnd,
    committed,
    answered,
    noReplyMeant: !hasAudio && span.attributes[ATTRIBUTE.noReply] === true,
    unmeasured: faults[0] ?? null,
    firstAudio,
    lastAudio,
    // The caller gave up on the tool that the filler stood in for.
    awaitsAnswer: waits.some(
      ({ stage, abandoned, from, end }) =>
        stage === "tool" && abandoned && lastAudio !== null && from < lastAudio && end >= endMs(span) - TOLERANCE_MS,
    ),
    waits,
    output: readOutput(span),
    silences: answered ? readSilences(span, overlaps) : null,
    client,
    underruns: playback ? countAt(playback, ATTRIBUTE.clientUnderruns) : null,
    pausesMs: userSpoke ? readPauses(span) : null,
    overlaps,
    observes: readObserves(span, overlaps),
    dimensions: Object.assign(readDimensions(span), requestDimensions(answerParts, wasAbandoned)),
    warnings,
  } satisfies Partial<TimelineTurn>);
}

/** A transcript whose turn span is still open, or was lost with its process, shows that the user spoke. */
function unfinishedTurns(tree: SpanTree): TimelineTurn[] {
  const turns = new Map<string, TimelineTurn>();
  for (const asr of tree.named(SPAN.asr)) {
    const key = asr.parentId;
    if (key === null || tree.get(key) || turns.has(key)) continue;
    const parts = tree.children(key);
    // Requests put straight under the conversation belong to no one turn.
    if (parts.some(isTurn)) continue;
    const waits = readWaits(partsOf(key, tree), tree);
    const warnings = [
      `The ${SPAN.turn} span has not arrived: the turn is still going on, or the agent stopped without flushing.`,
    ];
    turns.set(key, { ...blankTurn(asr, "user"), key, waits, observes: OVERLAP_KINDS, warnings });
  }
  return [...turns.values()];
}

const isNear = (span: Span, ms: number): boolean =>
  ms >= startMs(span) - LONGEST_PLAUSIBLE_MS && ms <= clampedEndMs(span) + LONGEST_PLAUSIBLE_MS;

function moments(span: Span, name: string): number[] {
  const found: number[] = [];
  for (const event of span.events)
    if (event.name === name && isNear(span, toMs(event.timeUs))) found.push(toMs(event.timeUs));
  return found.length > 1 ? found.sort((a, b) => a - b) : found;
}

const readyMs = (request: Span): number | undefined =>
  request.name === SPAN.tool ? undefined : moments(request, EVENT.outputReady)[0];

const wasAbandoned = (request: Span): boolean =>
  readyMs(request) === undefined && (request.failed || request.attributes[ATTRIBUTE.cancelled] === true);

function readWaits(parts: Span[], tree: SpanTree): Wait[] {
  return parts.flatMap((span) => {
    const stage = STAGE_OF.get(span.name);
    if (!stage) return [];
    return [waitFor(stage, span, tree, { until: readyMs(span) ?? knownEndMs(span), abandoned: wasAbandoned(span) })];
  });
}

function readOverlaps(turn: Span, parts: Span[], lastAudio: number | null): Overlap[] {
  const resumptions = moments(turn, EVENT.audioResumed);
  return parts
    .filter((span) => span.name === SPAN.overlap)
    .map((span) => {
      const stopped = moments(span, EVENT.audioStopped)[0] ?? null;
      return {
        start: startMs(span),
        end: knownEndMs(span),
        words: numberAt(span.attributes, ATTRIBUTE.overlapWords),
        detected: moments(span, EVENT.overlapDetected)[0] ?? null,
        stoppedAgent: stopped !== null,
        stopped,
        resumed: resumptions.find((resumed) => resumed >= (stopped ?? Infinity)) ?? null,
        audioEnd: lastAudio,
        strategy: labelAt(span.attributes, ATTRIBUTE.overlapStrategy),
      };
    });
}

/** A count of words shows that false barge-ins can be told, even if the sender did not know that in advance. */
function readObserves(turn: Span, overlaps: Overlap[]): readonly OverlapKind[] {
  const stated = turn.attributes[ATTRIBUTE.observes];
  if (stated === undefined) return OVERLAP_KINDS;
  const kinds = String(stated).split(/[\s,]+/);
  if (overlaps.some(({ words }) => words !== null)) kinds.push("false_barge_in");
  return OVERLAP_KINDS.filter((kind) => kinds.includes(kind));
}

function readSilences(turn: Span, overlaps: Overlap[]): Interval[] {
  const resumptions = moments(turn, EVENT.audioResumed);
  return moments(turn, EVENT.audioPaused).flatMap((paused) => {
    const resumed = least(resumptions.filter((moment) => moment >= paused));
    const cause = overlaps.find(
      ({ start, stopped }) => stopped !== null && paused >= (start ?? stopped) && paused <= stopped + TOLERANCE_MS,
    );
    if (!cause) return [{ from: paused, to: resumed ?? Math.max(paused, endMs(turn)) }];
    // The user's sound excuses a pause, but not an answer that never goes on after a mere noise.
    const from = Math.max(paused, cause.end ?? Infinity);
    return resumed === null && cause.words === 0 && from < endMs(turn) ? [{ from, to: endMs(turn) }] : [];
  });
}

function readClientReport(playback: Span): TimelineTurn["client"] {
  const waitMs = plausibleMs(numberAt(playback.attributes, ATTRIBUTE.clientWaitMs));
  const bufferMs = plausibleMs(numberAt(playback.attributes, ATTRIBUTE.clientBufferMs));
  return waitMs === null || bufferMs === null ? null : { waitMs: Math.round(waitMs), bufferMs: Math.round(bufferMs) };
}

/** A greeting has no wait, and a client may be unsure of one. That is no fault if the rest of the report is sound. */
function leavesOutWhatItCannotTell(playback: Span): boolean {
  const isSound = (key: string): boolean => plausibleMs(numberAt(playback.attributes, key)) !== null;
  const {
    clientWaitMs,
    clientBufferMs,
    clientUnderruns,
    clientPlayedMs,
    clientRttMs,
    clientJitterMs,
    clientPacketLoss,
  } = ATTRIBUTE;
  return (
    [clientWaitMs, clientBufferMs].every((key) => isSound(key) || !hadAttribute(playback, key)) &&
    [clientBufferMs, clientUnderruns, clientPlayedMs, clientRttMs, clientJitterMs, clientPacketLoss].some(isSound)
  );
}

function readDimensions(turn: Span): Record<string, string> {
  const dimensions = tagsOf(turn);
  for (const [name, key] of TURN_DIMENSIONS) {
    const value = labelAt(turn.attributes, key);
    if (value) dimensions[name] = value;
  }
  return dimensions;
}
