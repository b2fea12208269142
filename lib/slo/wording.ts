// SLOs in words. Every figure is rounded towards the worse side, so that a miss never reads as a pass.
import type { Counts } from "../alerts/tally";
import { DAY_MS, durationMs, HOUR_MS, MINUTE_MS } from "../base/duration";
import { withoutFloatError } from "../base/rounding";
import {
  conditionLabel,
  countOf,
  formatCount,
  formatMs,
  incompleteCaveat,
  NOT_REPORTED,
  STAGE_LABELS,
} from "../base/wording";
import { isIncomplete } from "../overview/coverage";
import type { Indicator, Measure, Slo } from "./slo";
import type { Standing } from "./standing";

export const INDICATOR_LABELS: Record<Indicator["type"], string> = {
  latency: "Turn latency",
  answer: "Time to the real answer",
  stage: "One stage's time",
  queue: "Queue time",
  accuracy: "Turn-taking accuracy",
  barge_in_stop: "Barge-in stop time",
  errors: "Errors",
};

const NO_ANSWER =
  "A turn with no answer is bad if a request failed, or the caller waited past the threshold, or for an unknown time.";

export const INDICATOR_MEANINGS: Record<Indicator["type"], string> = {
  latency: `From the end of speech to the first audio. ${NO_ANSWER}`,
  answer: `To the first audio after the turn's last tool, past any filler. ${NO_ANSWER}`,
  stage: "That stage's share of the latency. A turn with no answer is bad if this stage may have blocked it.",
  queue: "How long a turn's requests waited in inference server queues. Only turns that report a queue time count.",
  accuracy:
    "A turn with a known outcome is bad if it had a cut-off, a collision, dead air or no answer. It is inferred from timing.",
  barge_in_stop:
    "From the caller's interruption until the agent is silent. Only interrupted turns count. A missed barge-in is bad.",
  errors: "A turn is bad if a request failed, even if a fallback then answered, or if it went unanswered.",
};

export const percentOf = (objective: number): number => Number((objective * 100).toPrecision(12));
export const formatObjective = (objective: number): string => `${percentOf(objective)}%`;

/** Cut off, never rounded up, and with a digit more than the objective has. */
export function formatAttainment({ total, bad }: Counts, objective: number): string {
  if (total === 0) return NOT_REPORTED;
  if (bad === 0) return "100%";
  const digits = Math.max((String(percentOf(objective)).split(".")[1] ?? "").length + 1, 2);
  const units = (BigInt(total - bad) * 10n ** BigInt(digits + 2)) / BigInt(total);
  return `${(Number(units) / 10 ** digits).toFixed(digits)}%`;
}

export function formatBudgetLeft(left: number): string {
  if (left > 0 && left < 0.01) return "<1%";
  return `${formatCount(Math.floor(withoutFloatError(left * 100))).replace("-", "−")}%`;
}

export function formatBurnRate(rate: number): string {
  return `${rate >= 100 ? formatCount(Math.ceil(rate)) : Math.ceil(withoutFloatError(rate * 10)) / 10}×`;
}

const UNITS = [
  ["day", DAY_MS],
  ["hour", HOUR_MS],
  ["minute", MINUTE_MS],
  ["second", 1000],
] as const;

/** A length in the largest unit that it is a whole number of, such as "90 minutes". */
export function formatLength(ms: number): string {
  const [unit, unitMs] = UNITS.find(([, length]) => ms % length === 0) ?? UNITS[3];
  return countOf(ms / unitMs, unit);
}

/** "the last hour", "the last 30 days". */
export const theLast = (ms: number): string => `the last ${formatLength(ms).replace(/^1 /, "")}`;

function goodTurns(indicator: Indicator): string {
  const within = "thresholdMs" in indicator ? formatMs(indicator.thresholdMs) : "";
  switch (indicator.type) {
    case "latency":
      return `turns answered within ${within}`;
    case "answer":
      return `turns given their real answer within ${within}`;
    case "stage":
      return `turns with at most ${within} of ${STAGE_LABELS[indicator.stage]} time`;
    case "queue":
      return `turns queued for at most ${within}`;
    case "barge_in_stop":
      return `interrupted answers stopped within ${within}`;
    case "accuracy":
      return "turns with clean turn-taking";
    case "errors":
      return "turns without an error";
  }
}

/** "99% of turns answered within 800 ms, over 30 days". */
export const describeSlo = ({ objective, indicator, window }: Measure): string =>
  `${formatObjective(objective)} of ${goodTurns(indicator)}, over ${formatLength(durationMs(window))}`;

export const describeFilter = (filter: Slo["filter"]): string =>
  Object.entries(filter)
    .map(([name, values]) => conditionLabel(name, [values].flat()))
    .join(" · ") || "All turns";

export function describeStanding(standing: Standing, slo: Measure): string {
  const { coverage } = standing;
  return describeCounted(standing, slo) + (isIncomplete(coverage) ? ` ${incompleteCaveat(coverage)}` : "");
}

function describeCounted(standing: Standing, slo: Measure): string {
  const { total, isMet, budgetLeft } = standing;
  if (budgetLeft === null) return `No eligible turns in ${theLast(durationMs(slo.window))}, so its status is unknown.`;
  const budget = isMet
    ? `with ${formatBudgetLeft(budgetLeft)} of the error budget left`
    : `against an objective of ${formatObjective(slo.objective)}`;
  const good = `${formatAttainment(standing, slo.objective)} of ${countOf(total, "turn")} ${total === 1 ? "was" : "were"} good`;
  return `${standing.isPartial ? "So far, " : ""}${good}, ${budget}.`;
}
