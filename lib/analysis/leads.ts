// Makes one finding of the values that pick out the same turns, and says whether it is a cause.
import { sum } from "../base/collections";
import type { DimensionValue, Lineup, Tallies, Weighed } from "./suspects";
import type { WaitPart } from "./why-slow";

/** A cause makes its callers wait this many times as long as the others: a difference that they can hear. */
const CAUSE_RATIO = 1.35;
/** It must account for this share too. A whole range can hold many causes, and a spike few. */
const CAUSE_SHARE = { ofGrowth: 0.2, otherwise: 0.1 };
/** Or it strikes seldom and hard: it accounts for most of the slowness, in turns that take this many times as long. */
const SELDOM = { share: 0.5, ratio: 2 };
/** Two values go together when they agree on this share of the turns that have each, and of those that do not. */
const SAME_TURNS = 0.8;

/** What happened to a turn, rather than what it was given. These name a finding only when nothing else can. */
const SYMPTOMS = ["cacheMiss", "coldStart", "newConnection", "failed"];

export interface Lead extends DimensionValue, Pick<Weighed, "fillsSelection"> {
  alike: DimensionValue[];
  explains: number;
  isCause: boolean;
}

export const isSameValue = (a: DimensionValue, b: DimensionValue): boolean => a.name === b.name && a.value === b.value;

/** `after` is `before` less the best value's turns, which shows how many of those each other value has. */
export function valuesAlike(best: Weighed, clear: Weighed[], before: Lineup, after: Lineup): DimensionValue[] {
  const goesWith = (other: DimensionValue, sides: (keyof Tallies)[], leastShare: number): boolean => {
    const count = (tallies: Tallies | undefined): number =>
      sum(sides.flatMap((side) => tallies?.[side].callGroups.map(({ turns }) => turns) ?? []));
    const countIn = ({ suspects }: Lineup): number => count(suspects.find((one) => isSameValue(one, other)));
    const [all, withoutBest, withOther] = [count(before.all), count(after.all), countIn(before)];
    const [both, neither] = [withOther - countIn(after), withoutBest - countIn(after)];
    return (
      both >= Math.max(SAME_TURNS * (all - withoutBest), leastShare * withOther) &&
      neither >= Math.max(SAME_TURNS * (all - withOther), leastShare * withoutBest)
    );
  };
  // A release is still behind a symptom that shows in only half of its turns.
  const leastShare = SYMPTOMS.includes(best.name) ? 0.5 : SAME_TURNS;
  const isClear = (other: DimensionValue): boolean => clear.some((one) => isSameValue(one, other));
  return before.suspects
    .filter((other) => !isSameValue(other, best))
    .filter(
      (other) =>
        goesWith(other, ["inside", "outside"], SAME_TURNS) ||
        (isClear(other) && goesWith(other, ["inside"], leastShare)),
    )
    .map(({ name, value }) => ({ name, value }));
}

export function leadFrom(best: Weighed, alike: DimensionValue[], slowness: number, isGrowth: boolean): Lead {
  const explains = Math.min(best.accountsFor / slowness, 1);
  const isCause =
    (explains >= CAUSE_SHARE[isGrowth ? "ofGrowth" : "otherwise"] && best.waitRatio >= CAUSE_RATIO) ||
    (explains >= SELDOM.share && best.selectedWaitRatio >= SELDOM.ratio);
  return { name: best.name, value: best.value, alike, explains, isCause, fillsSelection: best.fillsSelection };
}

/** Puts first the value that a team would act on. One stage's provider is not to blame for another stage's time. */
export function namedFor(lead: Lead, stage: WaitPart | null): Lead {
  const order = [
    ...["fallbackFrom", "version", `${stage}Provider`, `${stage}Model`],
    ...["architecture", "service", "region", "tool", "transport"],
  ];
  const rank = ({ name }: DimensionValue): number => {
    if (order.includes(name)) return order.indexOf(name);
    const [, ownStage = stage] = /^(asr|llm|tts)[A-Z]/.exec(name) ?? [];
    const lateness = ownStage !== stage ? 3 : SYMPTOMS.includes(name) ? 2 : name.startsWith("tag.") ? 1 : 0;
    return order.length + lateness;
  };
  const [first = lead, ...alike] = [{ name: lead.name, value: lead.value }, ...lead.alike].sort(
    (a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name),
  );
  return { ...lead, name: first.name, value: first.value, alike };
}
