// The cause of bad turns, in a few sentences.
import type { WhySlow } from "../analysis/why-slow";
import { PART_LABELS, whySentences } from "../analysis/why-wording";
import type { Notification } from "../notify/notification";
import type { Indicator } from "../slo/slo";
import type { Outcome, Stage } from "../turn";
import { conditionLabel, formatShare, OUTCOME_LABELS, STAGE_LABELS } from "../wording";
import type { Counts } from "./tally";

export type Cause = NonNullable<Notification["cause"]>;

export interface BadTurns extends Counts {
  /** The commonest among the bad turns. */
  stuckStage: Stage | null;
  outcome: Outcome | null;
  /** The dimension values that at least half of the bad turns have. */
  values: (Counts & { name: string; value: string; badCalls: number })[];
}

/** One unlucky call makes all of its dimensions look guilty. */
const FEWEST_BAD_CALLS = 3;
const TIMES_AS_OFTEN = 3;
/** The other turns must be enough to have shown the trouble, had they shared it. */
const EXPECTED_IN_OTHERS = 7;
/** What an operator can act on is named before what merely goes with it. */
const LIKELY_FIRST = ["version", "service", "region"];

export function causeOfWaits(why: WhySlow): Cause | null {
  const stage = why.part === "noAudio" ? why.selected.stuckStage : why.part;
  const lead = why.findings.find(({ isCause }) => isCause);
  if (why.part === null && !lead) return null;
  const isExplained = ["cause", "queue", "stage"].includes(why.conclusion);
  const leadStage = lead?.part === "noAudio" ? lead.its.stuckStage : lead?.part;
  return {
    text: isExplained ? whySentences(why).join(" ") : `Furthest over its budget: ${PART_LABELS[why.part ?? "other"]}.`,
    stage: leadStage ?? stage,
    dimension: lead ? { name: lead.name, value: lead.value } : null,
  };
}

/** For the indicators that are not the caller's whole wait. */
export function causeOfBadTurns(indicator: Indicator, { total, bad, stuckStage, outcome, values }: BadTurns): Cause {
  const suspects = values
    .map((one) => ({ ...one, share: one.bad / one.total, othersShare: (bad - one.bad) / (total - one.total) }))
    .filter((one) => one.badCalls >= FEWEST_BAD_CALLS && one.share * (total - one.total) >= EXPECTED_IN_OTHERS)
    .filter((one) => one.share >= TIMES_AS_OFTEN * one.othersShare)
    .map((one) => ({ ...one, excess: one.bad - one.total * one.othersShare }))
    .sort((a, b) => b.excess - a.excess || b.share - a.share);
  const close = suspects.filter(({ excess }) => excess >= 0.9 * (suspects[0]?.excess ?? 0));
  const lead = close.find(({ name }) => LIKELY_FIRST.includes(name)) ?? close[0];

  const sentences = [
    lead
      ? `The likely cause is “${conditionLabel(lead.name, [lead.value])}”: ${formatShare(lead.share)} of its turns are bad, against ${formatShare(lead.othersShare)} of the others.`
      : "No version, region, model or other dimension stands out as the cause.",
  ];
  let stage = indicator.type === "stage" ? indicator.stage : null;
  if (indicator.type === "accuracy" && outcome) {
    sentences.push(`The commonest bad outcome is “${OUTCOME_LABELS[outcome]}”.`);
    stage = outcome === "cut_off" ? "endpointing" : outcome === "unanswered" ? stuckStage : null;
  }
  if (indicator.type === "errors" && stuckStage) {
    sentences.push(`The stage that most often failed or gave nothing is ${STAGE_LABELS[stuckStage]}.`);
    stage = stuckStage;
  }
  return { text: sentences.join(" "), stage, dimension: lead ? { name: lead.name, value: lead.value } : null };
}
