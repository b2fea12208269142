// Which stage a failed check comes down to.
import { blamedMs } from "../analysis/profile";
import { groupBy, isPresent, recordOf, sum } from "../base/collections";
import { countOf, formatCount, formatMs, OUTCOME_LABELS, STAGE_LABELS, stageLabel } from "../base/wording";
import { worstStageOf } from "../budget/breakdown";
import { allowanceMs, type Budget } from "../budget/budget";
import { STAGES, type Stage } from "../turns/turn";
import type { Cause } from "./finding";
import type { CheckedTurn, Run } from "./run";

const EXAMPLES = 3;
const NO_STAGES = "These turns report no stages.";

const waitOf = (turn: CheckedTurn): number => turn.answerMs ?? turn.waitMs ?? 0;
const worstCalls = (turns: Run): string[] =>
  [...new Set(turns.toSorted((a, b) => waitOf(b) - waitOf(a)).map((turn) => turn.conversationId))].slice(0, EXAMPLES);

/** What is not reported counts as 0, so that the stages' means add up. */
const meanOf = (turns: Run, ms: (turn: CheckedTurn) => number | null): number =>
  sum(turns.map((turn) => ms(turn) ?? 0)) / Math.max(turns.length, 1);
const meanShares = (turns: Run): Record<Stage, number> =>
  recordOf(STAGES, (stage) => meanOf(turns, (turn) => blamedMs(turn.stagesMs, stage)));
const meanQueueMs = (turns: Run): number => meanOf(turns, (turn) => turn.queueMs);
const nameOf = (stage: Stage, turns: Run): string =>
  stage === "other"
    ? "Time outside every reported stage"
    : stageLabel(stage, { asrIncludesSilence: turns.some((turn) => turn.asrIncludesSilence) });
const isStageless = (turns: Run): boolean => turns.every(({ stagesMs, latencyMs }) => stagesMs.other === latencyMs);
const canQueue = (stage: Stage): boolean => ["asr", "llm", "tool", "tts"].includes(stage);

/** The stage furthest over its allowance in these turns, as `report` names it. */
export function slowCause(slow: Run, budget: Budget): Cause {
  const shares = meanShares(slow);
  const stage = worstStageOf(Infinity, shares, budget);
  if (!stage || isStageless(slow)) return { stage, text: NO_STAGES, calls: worstCalls(slow) };
  const queueMs = meanQueueMs(slow);
  const queued = canQueue(stage) && queueMs >= shares[stage] / 4 ? ` They queued for ${formatMs(queueMs)}.` : "";
  const took = `${formatMs(shares[stage])} on average in ${countOf(slow.length, "slow turn")}`;
  const allowedMs = allowanceMs(budget, stage);
  const measure =
    shares[stage] > allowedMs ? `against ${formatMs(allowedMs)} in the budget` : "and no stage was over its budget";
  const text = `${nameOf(stage, slow)} took ${took}, ${measure}.${queued}`;
  return { stage, text, calls: worstCalls(slow) };
}

export function noAudioCause(silent: Run): Cause {
  const stages = groupBy(silent.map((turn) => turn.abandonedStage).filter(isPresent), (stage) => stage);
  const [stage, times] = [...stages].sort((a, b) => b[1].length - a[1].length)[0] ?? [];
  const among = `of the ${countOf(silent.length, "turn")} with no audio`;
  const failures = silent.filter(({ dimensions }) => dimensions.failure !== undefined);
  const untold = silent.filter((turn) => turn.waitMs === null).length;
  const text =
    stage && times
      ? `${STAGE_LABELS[stage]} failed or had not replied in ${formatCount(times.length)} ${among}.`
      : failures.length > 0
        ? `The call failed in ${formatCount(failures.length)} ${among}.`
        : untold > 0
          ? `The spans end early in ${formatCount(untold)} ${among}, as when an agent hangs or is killed.`
          : `No failed or cancelled request was reported in any ${among}.`;
  return { stage: stage ?? null, text, calls: worstCalls(silent) };
}

/** Whether a stage's mean over all turns grew by a fair part of some rise. */
export const hasGrown = (before: Run, after: Run, stage: Stage | null, riseMs: number): boolean =>
  stage === null || meanShares(after)[stage] - meanShares(before)[stage] >= riseMs / 3;

/** The stage that grew most between like turns of two runs. `afterFiller` adds the wait behind a first audio. */
export function growthCause(before: Run, after: Run, among: string, afterFiller: boolean): Cause {
  const [from, to] = [meanShares(before), meanShares(after)];
  const grown = (stage: Stage): number => to[stage] - from[stage];
  const stage = STAGES.reduce((most, next) => (grown(next) > grown(most) ? next : most));
  const change = (fromMs: number, toMs: number): string => `from ${formatMs(fromMs)} to ${formatMs(toMs)}`;
  const calls = worstCalls(after);
  if (isStageless(before) && isStageless(after)) return { stage: null, text: NO_STAGES, calls };

  const behindFillerMs = (turns: Run): number => meanOf(turns, (turn) => waitOf(turn) - (turn.latencyMs ?? 0));
  const [hiddenBefore, hiddenAfter] = [behindFillerMs(before), behindFillerMs(after)];
  if (afterFiller && hiddenAfter - hiddenBefore > grown(stage)) {
    const text = `The wait for a tool after a filler went ${change(hiddenBefore, hiddenAfter)} in ${among}.`;
    return { stage: "tool", text, calls };
  }
  const reports = (turns: Run, ms: (turn: CheckedTurn) => number | null): boolean =>
    turns.some((turn) => ms(turn) !== null);
  // A turn may well have no tool. Any other stage that one run does not report lies in its Other.
  const isUnlike = STAGES.some(
    (name) =>
      name !== "tool" &&
      (stage === name || stage === "other") &&
      reports(before, (turn) => turn.stagesMs[name]) !== reports(after, (turn) => turn.stagesMs[name]),
  );
  if (isUnlike)
    return { stage: null, text: "The stage responsible is unknown: the runs do not report the same stages.", calls };
  if (grown(stage) <= 0)
    return { stage: null, text: "The stage responsible is unknown: none got slower on average.", calls };

  const [queuedBefore, queuedAfter] = [meanQueueMs(before), meanQueueMs(after)];
  const isQueueing =
    canQueue(stage) && reports(before, (turn) => turn.queueMs) && queuedAfter - queuedBefore >= grown(stage) / 2;
  const queued = isQueueing ? ` Queue time went ${change(queuedBefore, queuedAfter)}.` : "";
  return {
    stage,
    text: `${nameOf(stage, [...before, ...after])} went ${change(from[stage], to[stage])} in ${among}.${queued}`,
    calls,
  };
}

/** The bad outcome that is commonest, or has grown most since a baseline, and the stage behind it. */
export function outcomeCause(judged: Run, budget: Budget, judgedBefore: Run = []): Cause | null {
  const excess = ([outcome, turns]: [CheckedTurn["outcome"], Run]): number =>
    turns.length / judged.length -
    judgedBefore.filter((turn) => turn.outcome === outcome).length / Math.max(judgedBefore.length, 1);
  const bad = groupBy(
    judged.filter((turn) => turn.outcome !== "clean"),
    (turn) => turn.outcome,
  );
  const [outcome, turns] = [...bad].sort((a, b) => excess(b) - excess(a))[0] ?? [];
  if (!outcome || !turns) return null;
  const lead = `${OUTCOME_LABELS[outcome]}: ${countOf(turns.length, "turn")}.`;
  const calls = worstCalls(turns);
  if (outcome === "cut_off")
    return { stage: "endpointing", text: `${lead} Endpointing ended them before the user had finished.`, calls };
  const slow = turns.filter((turn) => (turn.latencyMs ?? 0) > budget.totalMs);
  if (outcome !== "unanswered" && slow.length < turns.length / 2)
    return { stage: null, text: `${lead} Most began their answer within the budget.`, calls };
  const cause = outcome === "unanswered" ? noAudioCause(turns) : slowCause(slow, budget);
  return { ...cause, text: `${lead} ${cause.text}` };
}
