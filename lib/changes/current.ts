// What makes the latest bad turns bad, for a page, the overview's sentence and `check`.
import { blamedMs, grownPart, isOnlyMeasuredApart, profileOf, stageOfPart } from "../analysis/profile";
import { recordOf, sum } from "../base/collections";
import { MINUTE_MS } from "../base/duration";
import { allowanceMs, type Budget } from "../budget/budget";
import { STAGES, type Outcome, type Stage } from "../turns/turn";
import type { Change } from "./change";
import type { Found } from "./describe";
import { findEpisodes } from "./episodes";
import { isTrouble, type History } from "./find";
import { blamedStage, meanOf, reporting, type Signal } from "./signal";
import { standingDifferences } from "./standing";
import { abandonedStageAt, alongside, commonest, isAmong, isSameValue, outcomeAt, rowsBetween } from "./turn-table";
import { thinEvenly, timeAt, type Column, type DimensionValue, type Rows, type TurnTable } from "./turn-table";

/** The bad turns that count: those of the last minute, or the last few if they lie within five. */
const LATELY = { leastMs: MINUTE_MS, fewest: 20, mostMs: 5 * MINUTE_MS };
const MOST_LATEST = 2000;
/** A change is behind the bad turns if it holds this share of them, and turns are bad this much more often in it. */
const BEHIND = { holds: 0.35, timesAsOften: 1.2, nearlyAll: 0.9 };
const TURNS_FOR_YARDSTICK = 20;

export interface Trouble {
  /** 1 for a bad turn, 0 for a good one, and null for one that does not count. */
  isBad: Column;
  /** Whether a change could make turns bad in this way. */
  fits: (change: Change) => boolean;
  budget: Budget;
  /** With hindsight: how far back from the last bad turn the others count. */
  latelyMs?: number;
  /** What was blamed before. It stays while it is nearly the best answer, so that two causes do not take turns. */
  known?: { stage: string | null; dimension: DimensionValue | null } | null;
}

export interface Diagnosis {
  /** The change in the waits that is behind them, if there is one. */
  change: Change | null;
  /** Bad turns have become commoner. Otherwise this only says where their time always goes. */
  isNew: boolean;
  causes: DimensionValue[];
  /** How often the turns with those values are bad, and the others. */
  badShares: [its: number, others: number];
  /** Where the bad turns lost most, against the good ones or else the budget. */
  stage: Stage | null;
  stageMs: [bad: number, usual: number];
  isAgainstBudget: boolean;
  stuckStage: Stage | null;
  outcome: Outcome | null;
  queueMs: number | null;
  asrIncludesSilence: boolean;
}

function changeBehind({ table, found }: History, latest: Rows, { isBad, fits, known }: Trouble): Found | undefined {
  const badShare = (rows: Rows): number => meanOf(isBad, reporting(isBad, rows));
  const scored = found
    .filter((one) => isTrouble(one) && fits(one.change))
    .flatMap((one) => {
      const held = alongside(latest, one.rows).filter(isAmong(table, [one.rows]));
      if (held.length < BEHIND.holds * latest.length) return [];
      // Where nearly every turn is always bad, a change can only make them worse.
      const least = Math.min(BEHIND.timesAsOften * badShare(one.usual), BEHIND.nearlyAll);
      if (badShare(alongside(one.rows, held)) < least) return [];
      // A change within another is in the other's turns too, so each counts for no more than its own size.
      const { meanShiftMs, affectedShare, kind } = one.change;
      const mostMs = kind === "failing" ? Infinity : meanShiftMs / Math.max(affectedShare, 0.05);
      return [{ one, score: sum(held.map((row) => Math.min(one.excessMs(row), mostMs))) }];
    })
    .sort((a, b) => b.score - a.score);
  const isKnown = ({ stage, causes }: Change): boolean =>
    stage === known?.stage &&
    (known.dimension
      ? causes.some((value) => known.dimension && isSameValue(value, known.dimension))
      : causes.length === 0);
  return (scored.find(({ one, score }) => isKnown(one.change) && score >= (scored[0]?.score ?? 0) / 2) ?? scored[0])
    ?.one;
}

/** The values that the bad turns themselves point to, where no change in a stage's time is behind them. */
async function blameBadTurns(
  { table, rows, found }: History,
  latest: Rows,
  isBad: Column,
  stage: Stage | null,
): Promise<Pick<Diagnosis, "isNew" | "causes" | "badShares">> {
  const signal: Signal = { table, stage: null, values: isBad };
  const holds = (some: Rows): boolean => latest.filter(isAmong(table, [some])).length >= BEHIND.holds * latest.length;
  const episode = (await findEpisodes(signal, table.rows)).findLast(({ during }) => holds(during));
  if (episode) {
    const badShares: Diagnosis["badShares"] = [meanOf(isBad, episode.during), meanOf(isBad, episode.usual)];
    return { isNew: true, causes: episode.blame?.values ?? [], badShares };
  }
  const isTroubled = isAmong(
    table,
    found.filter(isTrouble).map((one) => one.rows),
  );
  const calm = reporting(isBad, rows).filter((row) => !isTroubled(row));
  const tests = [(row: number): boolean => isBad[row] === 1];
  const difference = standingDifferences({ table, tests, stageOf: () => stage }, calm).find(({ rows: its, others }) => {
    const timed = (some: Rows): ReturnType<typeof profileOf> => profileOf(table, reporting(table.waitMs, some));
    const isFarWorse = meanOf(isBad, its) >= 3 * meanOf(isBad, others);
    return holds(its) && isFarWorse && !isOnlyMeasuredApart({ its: timed(its), others: timed(others) });
  });
  return {
    isNew: false,
    causes: difference?.values ?? [],
    badShares: difference ? [meanOf(isBad, difference.rows), meanOf(isBad, difference.others)] : [0, 0],
  };
}

function whereTimeWent(
  table: TurnTable,
  latest: Rows,
  good: Rows,
  budget: Budget,
): Omit<Diagnosis, "change" | "isNew" | "causes" | "badShares"> {
  const bad = profileOf(table, reporting(table.waitMs, latest));
  const isAgainstBudget = good.length < TURNS_FOR_YARDSTICK;
  // The first sentence counts with the LLM, and must not bring all of the headroom with it.
  const allowed = recordOf(STAGES, (stage) =>
    stage === "chunking" ? (budget.stagesMs.chunking ?? 0) : allowanceMs(budget, stage),
  );
  const usual = isAgainstBudget ? allowed : profileOf(table, good).partsMs;
  const part = grownPart(bad.partsMs, usual) ?? grownPart(bad.partsMs, {});
  const stuck = commonest(latest, (row) => abandonedStageAt(table, row))?.value;
  return {
    stage: part === null ? (stuck ?? null) : stageOfPart(part, bad),
    stageMs: part === null ? [0, 0] : [blamedMs(bad.partsMs, part), blamedMs(usual, part)],
    isAgainstBudget,
    stuckStage: stuck ? blamedStage(stuck) : null,
    outcome: commonest(latest, (row) => outcomeAt(table, row))?.value ?? null,
    queueMs: bad.queueMs,
    asrIncludesSilence: bad.asrIncludesSilence,
  };
}

/** Null if no turn of the range is bad. */
export async function diagnose(history: History, trouble: Trouble): Promise<Diagnosis | null> {
  const { table, rows } = history;
  const { isBad, budget, latelyMs } = trouble;
  const bad = rows.filter((row) => isBad[row] === 1);
  if (bad.length === 0) return null;
  const within = (ms: number): Rows => rowsBetween(table, bad, timeAt(table, bad.at(-1)) - ms);
  const count = Math.min(Math.max(within(LATELY.leastMs).length, LATELY.fewest), MOST_LATEST);
  const latest =
    latelyMs === undefined ? within(LATELY.mostMs).slice(-count) : thinEvenly(within(latelyMs), MOST_LATEST);
  const good = reporting(table.waitMs, rows).filter((row) => isBad[row] === 0);
  const time = whereTimeWent(table, latest, good, budget);
  const change = changeBehind(history, latest, trouble)?.change;
  return change
    ? { ...time, change, isNew: true, causes: change.causes, stage: change.stage, badShares: [0, 0] }
    : { ...time, change: null, ...(await blameBadTurns(history, latest, isBad, time.stage)) };
}
