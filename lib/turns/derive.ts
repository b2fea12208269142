import { greatest, groupBy, least } from "../base/collections";
import { withinDimensionLimits, withinTraceLimit } from "../limits";
import type { Settings } from "../settings";
import { isEngineSpan } from "../sources/engine-spans";
import { withRecording } from "../sources/recording";
import { isRecording } from "../sources/recording/span";
import type { Source } from "../sources/source";
import { compareText, type Span } from "../spans/span";
import { SpanTree } from "../spans/span-tree";
import { isTestCallId, TEST_CALL_DIMENSION } from "../test-calls/marking";
import {
  callEndIn,
  conversationIdIn,
  dimensionsIn,
  holdsSeveralCalls,
  isRecorded,
  learnFacts,
  sourceIn,
  type CallFacts,
} from "./call-facts";
import { classifyCoverage } from "./coverage";
import { commonDimensions, mergedByName } from "./dimensions";
import { measureLatency, ownDurations, queueTime } from "./latency";
import { judgeTurnTaking, timesAfterSpeech } from "./outcome";
import { classifyOverlaps } from "./overlaps";
import type { TimelineTurn } from "./timeline";
import { turnId, type Turn } from "./turn";
import { totalUsage } from "./usage";

export interface DerivedTurn {
  turn: Turn;
  timeline: TimelineTurn;
}

/** Where in a call to pick up: turns that start before `fromMs` are settled, and there were `turnsBefore` of them. */
export interface Position {
  fromMs: number;
  turnsBefore: number;
}

export const CALL_START: Position = { fromMs: -Infinity, turnsBefore: 0 };

const GOES_ON = callEndIn(new Map());

/** One trace's spans in, its turns out. The result depends on nothing but the set of spans and the settings. */
export function deriveTurns(spans: Iterable<Span>, settings: Settings): DerivedTurn[] {
  const received = withinTraceLimit([...spans]);
  return deriveFrom(CALL_START, new SpanTree(received), learnFacts(new Map(), received, settings), settings);
}

export function deriveFrom(position: Position, tree: SpanTree, facts: CallFacts, settings: Settings): DerivedTurn[] {
  const source = sourceIn(facts);
  if (!source) return [];
  if (!holdsSeveralCalls(facts, source)) return deriveCall(position, tree, source, facts, settings);

  // Readers pair spans by time, which would mix calls that run side by side.
  const calls = groupBy(tree.spans, (span) => {
    const holder = tree.closest(span, (candidate) => source.recognises(candidate) && source.callOf(candidate) !== null);
    return holder && source.callOf(holder);
  });
  return [...calls].flatMap(([call, spans]) =>
    call ? deriveCall(CALL_START, new SpanTree(spans), source, learnFacts(new Map(), spans, settings), settings) : [],
  );
}

function deriveCall(
  position: Position,
  tree: SpanTree,
  source: Source,
  facts: CallFacts,
  settings: Settings,
): DerivedTurn[] {
  const traceId = tree.spans[0]?.traceId ?? "";
  const conversationId = conversationIdIn(facts) ?? traceId;
  const callDimensions = dimensionsIn(facts);
  const operatorsDimensions = operatorsOwn(callDimensions, settings);
  const sourceDimensions = {
    ...(source.instrumentation && { instrumentation: source.instrumentation }),
    ...(isTestCallId(conversationId) && { [TEST_CALL_DIMENSION]: "true" }),
  };
  const traced = source.read(
    tree.without((span) => isEngineSpan(span) || isRecording(span)),
    settings,
  );
  const timelines = (isRecorded(facts) ? withRecording(traced, tree, settings) : traced)
    .filter((timeline) => timeline.start >= position.fromMs)
    .sort((a, b) => a.start - b.start || compareText(a.key, b.key));

  const callEnd = callEndIn(facts);
  const derived: DerivedTurn[] = [];
  let nextUserTurn: TimelineTurn | undefined;
  for (const [order, timeline] of [...timelines.entries()].reverse()) {
    timeline.waits.sort((a, b) => a.from - b.from);
    const { gapMs, latencyMs, latencyBasis, stagesMs, answerMs, warnings } = measureLatency(timeline);
    const abandoned = timeline.waits.filter((wait) => wait.abandoned);
    const { outcome, waitedMs, committedEarly, longestSilenceMs } = judgeTurnTaking(
      timeline,
      nextUserTurn,
      latencyMs,
      settings.thresholds,
    );
    const { commitMs, nextSpeechMs } = timesAfterSpeech(timeline, nextUserTurn);
    const { endsCall, endReason, scores } = order === timelines.length - 1 ? callEnd : GOES_ON;
    const totals = order === timelines.length - 1 ? source.totalsOf?.(tree) : undefined;
    const failed = timeline.failure !== null || timeline.waits.some((wait) => wait.failed);
    const { noAudio, waitMs, unmeasured } = classifyCoverage(
      timeline,
      nextUserTurn,
      { gapMs, latencyMs, waitedMs, outcome, failed },
      callEnd.endsCall,
    );
    if (unmeasured !== null) warnings.push(unmeasured);
    const dimensions = mergedByName(
      operatorsDimensions,
      timeline.dimensions,
      commonDimensions(timeline),
      sourceDimensions,
      callDimensions,
    );
    const atMs = timeline.speechEnd ?? timeline.start;
    const { firstAudio, lastAudio, closedAt } = timeline;
    const nextStart = timelines[order + 1]?.start;
    // A framework may close all of a call's turns only when the call ends, which must not rewrite them all.
    const closed = closedAt === null && source.turnsStandAlone ? null : least([closedAt, nextStart]);
    const endMs = greatest([atMs, firstAudio, lastAudio, closed]) ?? atMs;
    // No spreads here: they take V8 several times as long, and this is most of what the builder does.
    const turn: Turn = {
      id: turnId(traceId, timeline.key),
      traceId,
      conversationId,
      index: timeline.index ?? position.turnsBefore + order,
      source: source.name,
      initiator: timeline.initiator,
      at: new Date(atMs).toISOString(),
      startsMs: Math.min(timeline.start - atMs, 0),
      endsMs: endMs - atMs,
      callMs: Math.max((nextStart ?? endMs) - timeline.start, 0),
      gapMs,
      latencyMs,
      latencyBasis,
      stagesMs,
      answerMs,
      ownMs: ownDurations(timeline),
      asrIncludesSilence: timeline.asrIncludesSilence,
      abandonedRequests: abandoned.length,
      abandonedStage: (abandoned.findLast((wait) => wait.failed) ?? abandoned.at(-1))?.stage ?? null,
      failed,
      queueMs: queueTime(timeline),
      underruns: timeline.underruns,
      dropouts: timeline.heard?.dropouts ?? null,
      clicks: timeline.heard?.clicks ?? null,
      pausesMs: timeline.pausesMs,
      answered: timeline.answered,
      outcome,
      waitedMs,
      noAudio,
      waitMs,
      unmeasured,
      committedEarly,
      longestSilenceMs,
      commitMs,
      nextSpeechMs,
      observes: [...timeline.observes],
      overlaps: classifyOverlaps(timeline.overlaps, settings.thresholds),
      usage: totalUsage(timeline.usage),
      output: timeline.output,
      endsCall,
      endReason,
      scores,
      billedUsd: totals?.billedUsd ?? null,
      requestsMs: totals?.requestsMs ?? {},
      dimensions: withinDimensionLimits(dimensions, warnings),
      warnings: [...new Set([...timeline.warnings, ...warnings])],
    };
    derived.push({ turn, timeline });
    if (timeline.initiator === "user") nextUserTurn = timeline;
  }
  return derived.reverse();
}

/** The operator's own dimensions win over built-in ones of the same name, while a turn's tag wins over its call's. */
const operatorsOwn = (callDimensions: Record<string, string>, settings: Settings): Record<string, string> =>
  Object.fromEntries(Object.entries(callDimensions).filter(([name]) => Object.hasOwn(settings.dimensions, name)));
