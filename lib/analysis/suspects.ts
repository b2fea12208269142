// Weighs each dimension value as the reason for a slow selection. docs/views/analysis.md gives the method.
import { chanceOfExcess, FEWEST_CALLS, meanByCall, type CallGroup, type Mean } from "./by-call";

/** The chance that luck alone puts any value on the list. */
const FALSE_ALARMS = 0.01;
/** A value that accounts for less of the slowness than this is not listed. */
const LISTED_SHARE = 0.03;
/** A value with this share of some turns fills them. */
const MOST = 0.8;

export interface DimensionValue {
  name: string;
  value: string;
}

export interface Suspect extends DimensionValue {
  /** How many values its dimension has. */
  rivals: number;
}

/** Sums over some turns. The groups hold their slowness, as the question defines it. */
export interface Tally {
  callGroups: CallGroup[];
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
  /** Most of the range's turns have it. */
  isNorm: boolean;
  /** Less than half of its excess is also found outside. */
  isNew: boolean;
  waitRatio: number;
  selectedWaitRatio: number;
  /** Highest for the value that holds the slow turns and little else. */
  fit: number;
}

const NO_TURNS: CallGroup = { turns: 0, total: 0 };

const without = (all: Tally, some: Tally): Tally => ({
  callGroups: all.callGroups.map(({ turns, total }, callGroup) => {
    const taken = some.callGroups[callGroup] ?? NO_TURNS;
    return { turns: turns - taken.turns, total: total - taken.total };
  }),
  waitMs: all.waitMs - some.waitMs,
  selectedTurns: all.selectedTurns - some.selectedTurns,
  selectedWaitMs: all.selectedWaitMs - some.selectedWaitMs,
});

const measured = (tally: Tally): Mean & { meanWaitMs: number } => {
  const mean = meanByCall(tally.callGroups);
  return { ...mean, meanWaitMs: tally.waitMs / Math.max(mean.turns, 1) };
};

/** Leaves out the values that too few calls have, and those that every turn has. */
export function worthTesting({ all, suspects }: Lineup): Lineup {
  const turnsOf = ({ inside, outside }: Tallies): number => measured(inside).turns + measured(outside).turns;
  const everyTurn = turnsOf(all);
  return {
    all,
    suspects: suspects.filter((one) => measured(one.inside).callGroups >= FEWEST_CALLS && turnsOf(one) < everyTurn),
  };
}

function weigh(suspect: Suspect & Tallies, all: Tallies, isGrowth: boolean): Weighed & { chance: number } {
  const [inside, othersInside] = [measured(suspect.inside), measured(without(all.inside, suspect.inside))];
  const [outside, othersOutside] = [measured(suspect.outside), measured(without(all.outside, suspect.outside))];
  const [turnsInside, turnsOutside] = [inside.turns + othersInside.turns, outside.turns + othersOutside.turns];
  const fillsSelection = othersInside.callGroups < FEWEST_CALLS && inside.turns >= MOST * turnsInside;
  // One that fills the selection and is also found outside it must be slow out there too.
  const [some, others] = fillsSelection
    ? [outside.callGroups < FEWEST_CALLS ? inside : outside, othersOutside]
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
    chance: inside.callGroups < FEWEST_CALLS ? 1 : chanceOfExcess(some, others),
    isNorm: inside.turns + outside.turns >= MOST * (turnsInside + turnsOutside),
    isNew: accountsFor > turnsInside * standing,
    waitRatio: some.meanWaitMs / others.meanWaitMs,
    selectedWaitRatio: suspect.inside.selectedWaitMs / Math.max(suspect.inside.selectedTurns, 1) / others.meanWaitMs,
    fit: accountsFor ** 2 * (1 / inside.turns - 1 / (turnsInside + turnsOutside)),
  };
}

/** The values that are slower beyond doubt, the best fit first. */
export function standingOut({ all, suspects }: Lineup, isGrowth: boolean, slowness: number): Weighed[] {
  // Each dimension gets an equal part of the allowance, so a tag with thousands of values weakens only itself.
  const dimensions = new Set(suspects.map(({ name }) => name)).size;
  // What nearly every turn has can be to blame for a change. Without one, the other turns are merely quick.
  const canChange = measured(all.outside).turns > 0;
  return suspects
    .map((suspect) => weigh(suspect, all, isGrowth))
    .filter(({ isNorm }) => canChange || !isNorm)
    .filter(({ chance, rivals }) => chance * dimensions * rivals < FALSE_ALARMS)
    .filter(({ accountsFor }) => accountsFor >= LISTED_SHARE * slowness)
    .sort((a, b) => b.fit - a.fit);
}
