// Weighs each dimension value as the reason for a slow selection. docs/views/analysis.md gives the method.
import { chanceOfExcess, FEWEST_CALLS, meanByCall, type Lot, type Mean } from "./by-call";

/** The chance that luck alone puts any value on the list. */
const FALSE_ALARMS = 0.01;
/** A value that accounts for less of the slowness than this is not listed. */
const LISTED_SHARE = 0.03;
const CAUSE_SHARE = 0.2;
/** A cause makes its callers wait this many times as long as the others: a difference that they can hear. */
const CAUSE_RATIO = 1.35;
/** Or it strikes seldom and hard: it accounts for most of the slowness, in turns that take this many times as long. */
const SELDOM = { share: 0.5, ratio: 2 };
/** Two values pick out the same turns when each has this share of the other's. */
const SAME_TURNS = 0.8;

/** What happened to a turn, rather than what it was given. These name a finding only when nothing else can. */
const SYMPTOMS = ["cacheMiss", "coldStart", "newConnection", "failed"];
/** Of values that pick out the same turns, the one that a team would act on names the finding. */
const NAMING_ORDER = [
  /^fallbackFrom$/,
  /^version$/,
  /^architecture$/,
  /^service$/,
  /Provider$/,
  /Model$/,
  /^(region|tool|transport)$/,
  /^(?!tag\.|promptSize$|turnIndex$)/,
  /^/,
];

export interface DimensionValue {
  name: string;
  value: string;
}

export interface Suspect extends DimensionValue {
  /** How many values its dimension has. */
  rivals: number;
}

/** Sums over some turns. The lots hold their slowness, as the question defines it. */
export interface Tally {
  lots: Lot[];
  waitMs: number;
  selectedTurns: number;
  selectedWaitMs: number;
}

/** Inside the selected stretch of time, which is the whole range if there is none, and outside it. */
export type Tallies = Record<"inside" | "outside", Tally>;

export interface Lineup {
  all: Tallies;
  suspects: (Suspect & Tallies)[];
}

export interface Weighed extends Suspect {
  /** The slowness that would go with it, summed over the turns inside. */
  accountsFor: number;
  /** It has nearly every turn inside, so it is held against the turns outside. */
  fillsSelection: boolean;
  waitRatio: number;
  selectedWaitRatio: number;
  /** Highest for the value that holds the slow turns and little else. */
  fit: number;
}

const NO_TURNS: Lot = { turns: 0, total: 0 };

const without = (all: Tally, some: Tally): Tally => ({
  lots: all.lots.map(({ turns, total }, lot) => {
    const taken = some.lots[lot] ?? NO_TURNS;
    return { turns: turns - taken.turns, total: total - taken.total };
  }),
  waitMs: all.waitMs - some.waitMs,
  selectedTurns: all.selectedTurns - some.selectedTurns,
  selectedWaitMs: all.selectedWaitMs - some.selectedWaitMs,
});

const measured = (tally: Tally): Mean & { meanWaitMs: number } => {
  const mean = meanByCall(tally.lots);
  return { ...mean, meanWaitMs: tally.waitMs / Math.max(mean.turns, 1) };
};

/** Leaves out the values that too few calls have, and those that every turn has. */
export function worthTesting({ all, suspects }: Lineup): Lineup {
  const turnsOf = ({ inside, outside }: Tallies): number => measured(inside).turns + measured(outside).turns;
  const everyTurn = turnsOf(all);
  return {
    all,
    suspects: suspects.filter((one) => measured(one.inside).lots >= FEWEST_CALLS && turnsOf(one) < everyTurn),
  };
}

/** The slowness that there is to explain. A stretch of time needs explaining only as far as it exceeds the rest. */
export function slownessOf({ all }: Lineup, isGrowth: boolean): number {
  const inside = measured(all.inside);
  return inside.turns * (inside.value - (isGrowth ? measured(all.outside).value : 0));
}

function weigh(suspect: Suspect & Tallies, all: Tallies, isGrowth: boolean): Weighed & { chance: number } {
  const [inside, othersInside] = [measured(suspect.inside), measured(without(all.inside, suspect.inside))];
  const [outside, othersOutside] = [measured(suspect.outside), measured(without(all.outside, suspect.outside))];
  const [turnsInside, turnsOutside] = [inside.turns + othersInside.turns, outside.turns + othersOutside.turns];
  const fillsSelection = othersInside.lots < FEWEST_CALLS && inside.turns >= SAME_TURNS * turnsInside;
  // One that fills the selection and is also found outside it must be slow out there too.
  const [some, others] = fillsSelection
    ? [outside.lots < FEWEST_CALLS ? inside : outside, othersOutside]
    : [inside, othersInside];
  // A difference that is always there explains no growth.
  const standing =
    isGrowth && outside.turns > 0 && othersOutside.turns > 0
      ? (outside.turns / turnsOutside) * (outside.value - othersOutside.value)
      : 0;
  const accountsFor = inside.turns * (some.value - others.value) - turnsInside * standing;
  const { name, value, rivals } = suspect;
  return {
    ...{ name, value, rivals, accountsFor, fillsSelection },
    chance: inside.lots < FEWEST_CALLS ? 1 : chanceOfExcess(some, others),
    waitRatio: some.meanWaitMs / others.meanWaitMs,
    selectedWaitRatio: suspect.inside.selectedWaitMs / Math.max(suspect.inside.selectedTurns, 1) / others.meanWaitMs,
    fit: accountsFor ** 2 * (1 / inside.turns - 1 / (turnsInside + turnsOutside)),
  };
}

/** The values that are slower beyond doubt, the best fit first. */
export function standingOut({ all, suspects }: Lineup, isGrowth: boolean, slowness: number): Weighed[] {
  // Each dimension gets an equal part of the allowance, so a tag with thousands of values weakens only itself.
  const dimensions = new Set(suspects.map(({ name }) => name)).size;
  return suspects
    .map((suspect) => weigh(suspect, all, isGrowth))
    .filter(({ chance, rivals }) => chance * dimensions * rivals < FALSE_ALARMS)
    .filter(({ accountsFor }) => accountsFor >= LISTED_SHARE * slowness)
    .sort((a, b) => b.fit - a.fit);
}

export interface Lead extends DimensionValue {
  alike: DimensionValue[];
  explains: number;
  isCause: boolean;
  fillsSelection: boolean;
}

export const isSameValue = (a: DimensionValue, b: DimensionValue): boolean => a.name === b.name && a.value === b.value;

const namingRank = ({ name }: DimensionValue): number =>
  SYMPTOMS.includes(name) ? NAMING_ORDER.length : NAMING_ORDER.findIndex((pattern) => pattern.test(name));

/** One finding, from the best value and those that go with it. `after` is `before` less the best one's turns. */
export function leadFrom(best: Weighed, clear: Weighed[], before: Lineup, after: Lineup, slowness: number): Lead {
  const turnsOf = (lineup: Lineup, wanted: DimensionValue, sides: (keyof Tallies)[]): number => {
    const suspect = lineup.suspects.find((other) => isSameValue(other, wanted));
    return sides.reduce((turns, side) => turns + meanByCall(suspect?.[side].lots ?? []).turns, 0);
  };
  const goesWith = (other: DimensionValue, sides: (keyof Tallies)[], leastShare: number): boolean => {
    const turns = turnsOf(before, other, sides);
    const shared = turns - turnsOf(after, other, sides);
    return shared >= SAME_TURNS * turnsOf(before, best, sides) && shared >= leastShare * turns;
  };
  // A release is still behind a symptom that shows in only half of its turns.
  const leastShare = SYMPTOMS.includes(best.name) ? 0.5 : SAME_TURNS;
  const isClear = (other: DimensionValue): boolean => clear.some((one) => isSameValue(one, other));
  const [named = best, ...alike] = before.suspects
    .filter(
      (other) =>
        goesWith(other, ["inside", "outside"], SAME_TURNS) ||
        (isClear(other) && goesWith(other, ["inside"], leastShare)),
    )
    .map(({ name, value }) => ({ name, value }))
    .sort((a, b) => namingRank(a) - namingRank(b) || a.name.localeCompare(b.name));
  const explains = Math.min(best.accountsFor / slowness, 1);
  const isCause =
    (explains >= CAUSE_SHARE && best.waitRatio >= CAUSE_RATIO) ||
    (explains >= SELDOM.share && best.selectedWaitRatio >= SELDOM.ratio);
  return { name: named.name, value: named.value, alike, explains, isCause, fillsSelection: best.fillsSelection };
}
