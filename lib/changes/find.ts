// The changes in each service's history.
import { groupBy } from "../base/collections";
import { pause } from "../base/pause";
import { describeEpisode, type Found } from "./describe";
import { findEpisodes } from "./episodes";
import { FEWEST_HIT_CALLS } from "./suspects";
import { BLAMED_STAGES, failureSignal, meanOf, stageSignal } from "./signal";
import {
  alongside,
  countCalls,
  dimensionReader,
  hasFlag,
  isSameValue,
  rowsBetween,
  type Rows,
  type TurnTable,
} from "./turn-table";

export interface History {
  table: TurnTable;
  /** The range's turns. The table has those round it too. */
  rows: Rows;
  /** The changes of the whole table, largest first. */
  found: readonly Found[];
  inRange: readonly Found[];
  sampledShare: number;
}

/** The share of `some`'s time that lies within `other`'s, by turns. */
const overlap = (some: Found, other: Found): number => alongside(some.rows, other.rows).length / some.rows.length;

const KIND_ORDER = ["queueing", "failing", "slower", "faster"];

/** Whether `lesser` is only another sign of `main`: its failures, its time-outs, or its cause in a second stage. */
function isSignOf(table: TurnTable, lesser: Found, main: Found): boolean {
  const [a, b] = [lesser.change, main.change];
  if (overlap(lesser, main) < 0.7) return false;
  // The shares of a wait trade with each other, as when a slow recogniser takes time that was endpointing's.
  if (a.kind === "faster" && b.kind !== "faster")
    return overlap(main, lesser) >= 0.7 && meanOf(table.waitMs, lesser.rows) > meanOf(table.waitMs, lesser.usual);
  const isBlamed = ({ basis }: typeof a): boolean => basis === "same_time" || basis === "coincides";
  const shareCause = a.causes.some((value) => [...b.causes, ...b.alike].some((other) => isSameValue(value, other)));
  const mayShareCause = shareCause || !isBlamed(a) || !isBlamed(b);
  if (a.kind === "failing" && b.kind === "queueing") {
    // Callers give up in whichever stage comes after the queue, and then no request fails.
    const haveGivenUp =
      lesser.rows.filter((row) => hasFlag(table, row, "failed")).length <
      ((a.during.failingShare ?? 0) * lesser.rows.length) / 2;
    return mayShareCause && (haveGivenUp || (a.stage ?? b.stage) === b.stage);
  }
  if (overlap(main, lesser) < 0.5) return false;
  if (b.kind === "failing" && a.kind === "slower" && a.stage === b.stage) return shareCause || !isBlamed(a);
  return shareCause && isBlamed(a) && a.stage !== b.stage && (a.kind === "faster") === (b.kind === "faster");
}

function withoutSigns(table: TurnTable, all: readonly Found[]): Found[] {
  const rank = ({ change }: Found): number => KIND_ORDER.indexOf(change.kind);
  const kept: Found[] = [];
  for (const found of all.toSorted((a, b) => rank(a) - rank(b) || b.impactMs - a.impactMs)) {
    const main = kept.find((other) => isSignOf(table, found, other));
    const { stage, kind } = found.change;
    if (!main) kept.push(found);
    else if (stage && stage !== main.change.stage && (kind === "faster") === (main.change.kind === "faster"))
      main.change.alsoIn.push(stage);
  }
  return kept;
}

/** Largest first. */
export async function findChanges(table: TurnTable): Promise<Found[]> {
  const signals = [failureSignal(table), ...BLAMED_STAGES.map((stage) => stageSignal(table, stage))];
  const changes: Found[] = [];
  for (const ofService of groupBy(table.rows, dimensionReader(table, "service")).values()) {
    const found: Found[] = [];
    for (const signal of signals) {
      await pause();
      found.push(...(await findEpisodes(signal, ofService)).map((episode) => describeEpisode(episode, ofService)));
    }
    changes.push(...withoutSigns(table, found));
  }
  return changes.sort((a, b) => b.impactMs - a.impactMs);
}

/** An improvement is news only when it happens, and trouble for as long as it lasts. */
export function isInRange(table: TurnTable, { change, rows }: Found, fromMs = -Infinity, toMs = Infinity): boolean {
  const [startMs, endMs] = [Date.parse(change.from), change.to === null ? Infinity : Date.parse(change.to)];
  if (startMs >= toMs || (change.kind === "faster" ? startMs < fromMs : endMs <= fromMs)) return false;
  // Its ends are only known to within a call or two.
  const isCut = (startMs >= fromMs && endMs > toMs) || (startMs < fromMs && endMs < toMs);
  return !isCut || countCalls(table, rowsBetween(table, rows, fromMs, toMs).slice(0, 1000)) >= FEWEST_HIT_CALLS;
}

export const isTrouble = ({ change }: Found): boolean => change.kind !== "faster";
