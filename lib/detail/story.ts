// Why one turn was slow, in words. A cause is named only if it touched the stage that is blamed.
import { ATTRIBUTE } from "../../kit/convention";
import { greatest, isPresent, sum } from "../base/collections";
import { formatCount, formatMs, listOf, STAGE_LABELS, stageLabel, whyNoLatency } from "../base/wording";
import { largestStageOf, worstStageOf } from "../budget/breakdown";
import { allowanceMs, type Budget } from "../budget/budget";
import type { Summary } from "../overview/summary";
import { labelAt, numberAt, type Attributes } from "../spans/span";
import type { Stage, Turn } from "../turns/turn";
import type { Waterfall } from "../turns/waterfall";
import type { TurnSpan } from "./turn-spans";

export const NOTICEABLE_SILENCE_MS = 300;
/** Fewer earlier turns than this do not say what is usual. */
export const TURNS_FOR_USUAL = 20;
/** A shorter queue, as a part of its stage's time, explains nothing. */
const TELLING_QUEUE_SHARE = 0.2;

export interface Evidence {
  turn: Turn;
  waterfall: Waterfall;
  spans: readonly TurnSpan[];
  /** Null where none is set. The longest stage is then the one that is explained. */
  budget: Budget | null;
}
type Request = Waterfall["requests"][number] & { attributes: Attributes };

const waitOf = ({ from, until }: Request): number => (until ?? from) - from;

export function storyOf(evidence: Evidence, usual?: Summary): string {
  const requests = evidence.waterfall.requests.map((request, place) => ({
    ...request,
    attributes: evidence.spans.find((span) => span.request === place)?.attributes ?? {},
  }));
  return [waitStory(evidence, requests, usual), fillerStory(evidence), silenceStory(evidence, requests)]
    .filter(isPresent)
    .join(" ");
}

const hadFiller = ({ latencyMs, answerMs }: Evidence["turn"]): boolean => (answerMs ?? 0) > (latencyMs ?? Infinity);

function fillerStory({ turn }: Evidence): string | null {
  const { tool = "a tool" } = turn.dimensions;
  return hadFiller(turn) ? `That was a filler: the real answer took ${formatMs(turn.answerMs)}, after ${tool}.` : null;
}

function waitStory({ turn, budget }: Evidence, requests: Request[], usual: Summary | undefined): string {
  if (turn.latencyMs === null) {
    const failure = turn.answered === false ? requests.findLast((request) => request.abandoned) : undefined;
    const error = failure?.failed ? labelAt(failure.attributes, ATTRIBUTE.errorType) : turn.dimensions.failure;
    const waited = turn.noAudio && turn.waitMs !== null ? `, and the user waited ${formatMs(turn.waitMs)}` : "";
    return `${whyNoLatency(turn)}${error ? ` (${error})` : ""}${waited}.`;
  }
  const stage = budget ? worstStageOf(turn.latencyMs, turn.stagesMs, budget) : largestStageOf(turn.stagesMs);
  const took = `The ${hadFiller(turn) ? "first audio" : "answer"} took ${formatMs(turn.latencyMs)}`;
  const standing = budget ? `${took}, ${stage ? "over" : "within"} the ${formatMs(budget.totalMs)} budget` : took;
  if (!stage) return `${standing}.`;
  const shareMs = turn.stagesMs[stage] ?? 0;
  if (stage === "other" && shareMs === turn.latencyMs) return `${standing}. No stage of it was reported.`;
  if (stage === "other") return `${standing}: ${formatMs(shareMs)} of that was outside every reported stage.`;

  const spread = usual?.stagesMs[stage];
  const bars = [
    budget && `${formatMs(allowanceMs(budget, stage))} allowed`,
    spread && spread.count >= TURNS_FOR_USUAL && `${formatMs(spread.p50)} usually`,
  ].filter(Boolean);
  const against = bars.length > 0 ? `, against ${bars.join(" and ")}` : "";
  const blame = `${stageLabel(stage, turn)} took ${formatMs(shareMs)} of that${against}`;
  const deciding = requests.filter((request) => request.stage === stage && request.heldUpAudio);
  const causes = causesIn(stage, deciding, shareMs);
  return `${standing}: ${blame}${causes.length > 0 ? `; it ${listOf(causes)}` : ""}.`;
}

function causesIn(stage: Stage, requests: Request[], shareMs: number): string[] {
  if (stage === "chunking") return ["waited for enough of the LLM's text to speak"];
  const any = (key: string): boolean => requests.some(({ attributes }) => attributes[key] === true);
  const lost = requests.find((request) => request.abandoned && (request.failed || waitOf(request) >= shareMs / 4));
  const served = requests.filter((request) => !request.abandoned);
  const fallback = served.find(({ attributes }) => ATTRIBUTE.fallbackFrom in attributes);
  const tools = stage === "tool" ? [...new Set(requests.map(({ label }) => label).filter(isPresent))] : [];
  return [
    tools.length > 0 && `ran ${tools.join(", ")}`,
    lost && `had a request ${lost.failed ? "fail" : "cancelled"} after ${formatMs(waitOf(lost))}`,
    fallback && `fell back to ${fallback.label ?? fallback.provider ?? "another model"}`,
    queueCause(requests, shareMs),
    served.map(cacheMiss).find(isPresent),
    any(ATTRIBUTE.coldStart) && "had a cold start",
    any(ATTRIBUTE.newConnection) && "opened a new connection",
    stage === "llm" && served.length > 1 && `made ${served.length} requests`,
  ].filter((cause) => typeof cause === "string");
}

/** A speculative request queues while the caller speaks or another stage decides, which is no part of this stage's share. */
function queueCause(requests: Request[], shareMs: number): string | null {
  const queues = requests.flatMap(({ split, decided }) => {
    if (!split) return [];
    const from = split.from + (split.networkMs ?? 0) / 2;
    const earlyMs = Math.max((decided[0]?.from ?? Infinity) - from, 0);
    return [{ wholeMs: split.queueMs, lateMs: Math.max(split.queueMs - earlyMs, 0) }];
  });
  const wholeMs = sum(queues.map((queue) => queue.wholeMs));
  const countedMs = Math.min(Math.round(sum(queues.map(({ lateMs }) => lateMs))), shareMs);
  if (countedMs < TELLING_QUEUE_SHARE * shareMs) return null;
  return countedMs < wholeMs
    ? `queued for about ${formatMs(countedMs)} of that time (${formatMs(wholeMs)} in all, as it was sent early)`
    : `queued for ${formatMs(wholeMs)}`;
}

function cacheMiss({ attributes }: Request): string | null {
  const [input, cached] = [numberAt(attributes, ATTRIBUTE.inputTokens), numberAt(attributes, ATTRIBUTE.cachedTokens)];
  return input !== null && cached !== null && cached < input / 2
    ? `missed the prompt cache (${formatCount(cached)} of ${formatCount(input)} tokens cached)`
    : null;
}

/** A silence inside the answer is not part of the latency, so the stages would not show its cause. */
function silenceStory({ turn: { longestSilenceMs }, waterfall, spans }: Evidence, requests: Request[]): string | null {
  if (longestSilenceMs === null || longestSilenceMs < NOTICEABLE_SILENCE_MS) return null;
  const silence = `Then the agent fell silent for ${formatMs(longestSilenceMs)}`;
  const stall = waterfall.stalls.find(({ from, to }) => to - from === longestSilenceMs);
  const during = ({ from, until }: Request): number =>
    stall ? Math.min(until ?? from, stall.to) - Math.max(from, stall.from) : 0;
  const [slowest] = requests.toSorted((a, b) => during(b) - during(a));
  const starvedMs = greatest(spans.map(({ attributes }) => numberAt(attributes, ATTRIBUTE.starvedMs))) ?? 0;
  if (starvedMs >= longestSilenceMs / 2 && starvedMs >= (slowest?.stage === "tool" ? during(slowest) : 0))
    return `${silence}: TTS waited on the LLM's text for ${formatMs(starvedMs)}.`;
  if (!slowest || during(slowest) < longestSilenceMs / 2) return `${silence}.`;
  const name = slowest.label ? ` (${slowest.label})` : "";
  return `${silence}, while ${STAGE_LABELS[slowest.stage]} took ${formatMs(waitOf(slowest))}${name}.`;
}
