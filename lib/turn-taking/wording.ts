import { countOf, formatCount, formatMs, formatShare } from "../base/wording";
import { BAD_OUTCOMES, type Outcome } from "../turns/turn";
import { REACTION_TARGETS_MS, type OverlapRates, type Reactions } from "./barge-ins";
import type { Band, Judgement } from "./outcomes";
import type { TierName } from "./tiers";

export const TIER_LABELS: Record<TierName, string> = {
  "0-300": "Under 300 ms",
  "300-500": "300 to 500 ms",
  "500-800": "500 to 800 ms",
  "800-1500": "800 to 1,500 ms",
  "1500-up": "1,500 ms or more",
  unanswered: "Unanswered",
  unmeasured: "Not measured",
};

export function bandLabel({ fromMs, toMs }: Band): string {
  if (fromMs === null) return `Under ${formatMs(toMs)}`;
  return toMs === null ? `${formatMs(fromMs)} or more` : `${formatCount(fromMs)} to ${formatMs(toMs)}`;
}

const scoreFormat = new Intl.NumberFormat("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
export const formatScore = (score: number): string => scoreFormat.format(score);

type Fault = Exclude<Outcome, "clean">;

const FAULT_PHRASES: Record<Fault, string> = {
  cut_off: "cutting the user off",
  collision: "answering so late that both speak at once",
  dead_air: "dead air",
  unanswered: "giving no answer",
};

export function turnTakingVerdict({ judged, accuracy, outcomes }: Judgement): string {
  if (judged === 0)
    return "No turn here has a known outcome: that needs the end of the user's speech and the first audio.";
  const fault = BAD_OUTCOMES.reduce((worst, other) => (outcomes[other] > outcomes[worst] ? other : worst));
  const standing = `${formatShare(accuracy)} of ${countOf(judged, "turn")} with a known outcome ${judged === 1 ? "was" : "were"} clean.`;
  if (outcomes[fault] === 0) return standing;
  return `${standing} The most common problem is ${FAULT_PHRASES[fault]}, in ${countOf(outcomes[fault], "turn")}.`;
}

export function bargeInVerdict(rates: OverlapRates, reactions: Reactions): string {
  const { affected } = rates.missed;
  const missed = affected > 0 ? ` It kept talking over the user in ${countOf(affected, "answer")}.` : "";
  return stoppingVerdict(rates, reactions) + missed;
}

function stoppingVerdict(
  { barge_in: { rate, answers, affected } }: OverlapRates,
  { bargeIns, times }: Reactions,
): string {
  if (rate === null) return "No answer here comes from a source that can detect barge-ins.";
  if (affected === 0) return `The agent stopped for the user in none of ${countOf(answers, "answer")}.`;
  const standing = `Users interrupted ${formatShare(rate)} of ${countOf(answers, "answer")}.`;
  const { count, p50 } = times.total.ms;
  if (p50 === null) return `${standing} How long the agent took to stop is not reported.`;
  const against = `${p50 > REACTION_TARGETS_MS.total ? "over" : "within"} the ${formatMs(REACTION_TARGETS_MS.total)} target`;
  const stopped = `typically silent ${formatMs(p50)} after they began, ${against}.`;
  if (count === bargeIns) return `${standing} The agent was ${stopped}`;
  const untimed = `The stop time of the other ${formatCount(bargeIns - count)} is not reported.`;
  return `${standing} In the ${countOf(count, "timed barge-in")}, the agent was ${stopped} ${untimed}`;
}
