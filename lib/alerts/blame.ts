// The cause of bad turns, in a few sentences.
import type { CallGroup } from "../analysis/by-call";
import { isSameValue } from "../analysis/leads";
import { isOnlyMeasuredApart, type Profile, type WaitPart, type WhySlow } from "../analysis/why-slow";
import { NO_CAUSE, partLabel, whySentences } from "../analysis/why-wording";
import { conditionLabel, formatMs, formatShare, OUTCOME_LABELS, STAGE_LABELS } from "../base/wording";
import { exceedsByMoreThanLuck } from "../check/shuffle-test";
import type { Notification } from "../notify/notification";
import type { Indicator } from "../slo/slo";
import type { Outcome, Stage } from "../turns/turn";
import type { Counts } from "./tally";

export type Cause = NonNullable<Notification["cause"]>;

/** With the same counts for each group of whole calls. */
interface ByCall extends Counts {
  callGroups: (Counts & { callGroup: number })[];
}

export interface BadTurns extends ByCall {
  /** The commonest among the bad turns. */
  stuckStage: Stage | null;
  outcome: Outcome | null;
  /** The dimension values that at least half of the bad turns have. */
  values: (ByCall & { name: string; value: string; badCalls: number })[];
}

/** One unlucky call makes all of its dimensions look guilty. */
const FEWEST_BAD_CALLS = 3;
const TIMES_AS_OFTEN = 3;
/** The other turns must be enough to have shown the trouble, had they shared it. */
const EXPECTED_IN_OTHERS = 7;
const LUCK = 0.001;
/** A version that ran well until other trouble began also has all of the bad turns, but they are few of its own. */
const EARLY_SHARE = 1 / 3;
/** What an operator can act on is named before what merely goes with it. */
const LIKELY_FIRST = ["version", "service", "region"];

type Suspect = BadTurns["values"][number] & { share: number; othersShare: number };

/** Turns of one call go bad together, so it is whole calls that must differ. */
function isBeyondLuck({ callGroups }: Suspect, all: BadTurns["callGroups"]): boolean {
  const own = new Map(callGroups.map((one) => [one.callGroup, one]));
  const others = all
    .map(({ callGroup, total, bad }) => ({
      total: total - (own.get(callGroup)?.total ?? 0),
      bad: bad - (own.get(callGroup)?.bad ?? 0),
    }))
    .filter(({ total }) => total > 0);
  const scored = (some: Counts[]): CallGroup[] => some.map(({ total, bad }) => ({ turns: total, total: bad }));
  return exceedsByMoreThanLuck(scored(others), scored(callGroups), LUCK);
}

/** The value whose turns are bad far more often than the others. */
function suspectIn({ total, bad, callGroups, values }: BadTurns): Suspect | undefined {
  const suspects = values
    .map((one) => ({ ...one, share: one.bad / one.total, othersShare: (bad - one.bad) / (total - one.total) }))
    .filter((one) => one.badCalls >= FEWEST_BAD_CALLS && one.share * (total - one.total) >= EXPECTED_IN_OTHERS)
    .filter((one) => one.share >= TIMES_AS_OFTEN * one.othersShare)
    .map((one) => ({ ...one, excess: one.bad - one.total * one.othersShare }))
    .sort((a, b) => b.excess - a.excess || b.share - a.share);
  // The test for luck is dear, so it is put only to those that would be named.
  const isSure = (one: Suspect): boolean => isBeyondLuck(one, callGroups);
  const widest = suspects.find(isSure);
  if (!widest) return undefined;
  // A release that slows its neighbours too has fewer of the bad turns than what they share, but its own are worse.
  const close = suspects.filter(({ excess, share }) => excess >= 0.9 * widest.excess || share > widest.share);
  const likely = LIKELY_FIRST.flatMap((first) => close.filter(({ name }) => name === first));
  return likely.find((one) => one === widest || isSure(one)) ?? widest;
}

const accusation = ({ name, value, share, othersShare }: Suspect): string =>
  `The likely cause is “${conditionLabel(name, [value])}”: ${formatShare(share)} of its turns are bad, against ${formatShare(othersShare)} of the others.`;

/** Turns with no audio have no stages, so the one that they waited for stands in. */
const stageOf = (part: WaitPart | null, { stuckStage }: Profile): Stage | null =>
  part === "noAudio" ? stuckStage : part;

export function causeOfWaits(why: WhySlow): Cause | null {
  const stage = stageOf(why.part, why.selected);
  const lead = why.findings.find(({ isCause }) => isCause);
  if (why.part === null && !lead) return null;
  const isExplained = ["cause", "queue", "stage"].includes(why.conclusion);
  const leadStage = lead && stageOf(lead.part, lead.its);
  return {
    text: isExplained
      ? whySentences(why).join(" ")
      : `Furthest over its budget: ${partLabel(why.part ?? "other", why.selected)}.`,
    stage: leadStage ?? stage,
    dimension: lead ? { name: lead.name, value: lead.value } : null,
  };
}

export const isLikelyCause = (cause: Cause | null): boolean => LIKELY_FIRST.includes(cause?.dimension?.name ?? "");

/** For waits in which "Why slow?" names no value, or only a tag: it weighs milliseconds, which takes more calls than a page has. */
export function earlyCauseOfWaits(why: WhySlow, turns: BadTurns): Cause | null {
  const lead = suspectIn(turns);
  if (!lead || lead.share < EARLY_SHARE) return null;
  const measuredApart = why.findings.filter(isOnlyMeasuredApart).flatMap((one) => [one, ...one.alike]);
  if (measuredApart.some((one) => isSameValue(one, lead))) return null;
  const stage = stageOf(why.part, why.selected);
  const sentences = [
    accusation(lead),
    ...(stage ? [`The stage most to blame is ${partLabel(stage, why.selected)}.`] : []),
    ...(why.conclusion === "queue" ? [`Requests are queueing: ${formatMs(why.selected.queueMs)} a slow turn.`] : []),
  ];
  return { text: sentences.join(" "), stage, dimension: { name: lead.name, value: lead.value } };
}

const detailOf = (cause: Cause | null): number => (cause?.dimension ? 2 : 0) + (cause?.stage ? 1 : 0);

export const isFullCause = (cause: Cause | null): boolean => Boolean(cause?.dimension && cause.stage);

/** A later cause rests on more turns. It replaces the one known if it says more, or all of something else. */
export function betterCause(known: Cause | null, later: Cause | null): Cause | null {
  const namesOf = (cause: Cause | null): string => JSON.stringify([cause?.stage, cause?.dimension]);
  const isCorrection = isFullCause(later) && namesOf(later) !== namesOf(known);
  return !known || isCorrection || detailOf(later) > detailOf(known) ? later : known;
}

/** For the indicators that are not the caller's whole wait. */
export function causeOfBadTurns(indicator: Indicator, turns: BadTurns): Cause {
  const [lead, { stuckStage, outcome }] = [suspectIn(turns), turns];
  const sentences = [lead ? accusation(lead) : NO_CAUSE];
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
