// A run against fixed limits. A run that is too short cannot pass, but it fails if no further turns could save it.
import { nearestRank, TURNS_FOR_P99 } from "../base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../base/wording";
import type { Budget } from "../budget/budget";
import { ratio } from "../overview/summary";
import { isLost } from "../turns/no-audio";
import { noAudioCause, outcomeCause, slowCause } from "./causes";
import type { Cause, Finding } from "./finding";
import { isUntold, wasOwedAudio, type Run } from "./run";

const FEWEST_TURNS = 20;
/** Calls still going on leave a few turns open. More than this, and the rest do not speak for the run. */
const MOST_UNTOLD = 0.05;
/** So that 10 in 100 is within a limit of 1 − 0.9. */
const ROUNDING = 1e-9;

interface Count {
  bad: number;
  turns: number;
  noun: string;
  qualifier?: string;
  allowedShare: number;
  failure(): { message: string; cause: Cause | null };
}

function judge(label: string, count: Count): Pick<Finding, "label" | "turns" | "status" | "message" | "cause"> {
  const { bad, turns, noun, qualifier = "", allowedShare } = count;
  // Enough for one bad turn to be within the limit.
  const needed = allowedShare > 0 ? Math.max(Math.ceil(1 / allowedShare - 1e-6), FEWEST_TURNS) : TURNS_FOR_P99;
  if (bad / Math.max(turns, needed) > allowedShare + ROUNDING)
    return { label, turns, status: "fail", ...count.failure() };
  if (turns >= needed) return { label, turns, status: "pass", message: null, cause: null };
  const message = `${label} needs ${countOf(needed, noun)}${qualifier}, and the run has ${formatCount(turns)}.`;
  return { label, turns, status: "too_few", message, cause: null };
}

export function checkP99(run: Run, limitMs: number, budget: Budget): Finding {
  const silent = run.filter((turn) => isLost(turn, limitMs));
  const slow = run.filter((turn) => (turn.latencyMs ?? 0) > limitMs);
  const latencies = run.flatMap((turn) => turn.latencyMs ?? []).sort((a, b) => a - b);
  const waits = [...latencies, ...silent.map(() => Infinity)];
  const p99 = nearestRank(waits, 99);
  const value = p99 === Infinity ? null : p99;
  const failure: Count["failure"] = () => {
    const standing = value === null ? "P99 falls on a turn with no audio" : `P99 is ${formatMs(value)}`;
    const over = `${formatCount(slow.length + silent.length)} of ${countOf(waits.length, "turn")}`;
    return {
      message: `${standing}: ${over} were not answered within ${formatMs(limitMs)}.`,
      cause: silent.length >= slow.length ? noAudioCause(silent) : slowCause(slow, budget),
    };
  };
  const count = { bad: slow.length + silent.length, turns: waits.length, noun: "measured turn", allowedShare: 0.01 };
  return {
    ...{ name: "p99", against: "limit", unit: "ms", value, reference: limitMs },
    ...judge("P99 latency", { ...count, failure }),
  };
}

export function checkAccuracy(run: Run, least: number, budget: Budget): Finding {
  const judged = run.filter((turn) => turn.outcome !== null);
  const bad = judged.filter((turn) => turn.outcome !== "clean").length;
  const value = ratio(judged.length - bad, judged.length);
  const failure: Count["failure"] = () => ({
    message: `Turn-taking accuracy is ${formatShare(value)}, below the minimum of ${formatShare(least)}.`,
    cause: outcomeCause(judged, budget),
  });
  return {
    ...{ name: "accuracy", against: "limit", unit: "share", value, reference: least },
    ...judge("Turn-taking accuracy", {
      bad,
      turns: judged.length,
      noun: "turn",
      qualifier: " with a known outcome",
      allowedShare: 1 - least,
      failure,
    }),
  };
}

/** Always checked, since turns that get no audio have no latency and so make the other figures look better. */
export function checkOutage(run: Run, most: number): Finding {
  const owed = run.filter(wasOwedAudio);
  const silent = owed.filter((turn) => turn.noAudio);
  const value = ratio(silent.length, owed.length);
  const failure: Count["failure"] = () => ({
    message: `${formatShare(value)} of turns got no audio, over the limit of ${formatShare(most)}.`,
    cause: noAudioCause(silent),
  });
  const finding: Finding = {
    ...{ name: "noAudio", against: "limit", unit: "share", value, reference: most },
    ...judge("No audio", { bad: silent.length, turns: owed.length, noun: "user turn", allowedShare: most, failure }),
  };
  const untold = owed.filter(isUntold).length;
  if (finding.status !== "pass" || untold <= MOST_UNTOLD * owed.length) return finding;
  const message =
    `The spans do not show whether ${formatCount(untold)} of ${countOf(owed.length, "turn")} were answered. ` +
    "Let the calls end, and flush the agent's exporter before it stops.";
  return { ...finding, status: "too_few", message };
}
