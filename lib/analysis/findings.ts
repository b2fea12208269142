// The values to blame for some slowness: the causes of changes, and the differences that are always there.
import { groupBy } from "../base/collections";
import { scaledTurns, type Found } from "../changes/describe";
import { quantile, reporting, sortedValues } from "../changes/signal";
import { standingDifferences, type Difference } from "../changes/standing";
import { alongside, having, type DimensionValue, type Rows, type RowTest, type TurnTable } from "../changes/turn-table";
import { grownPart, isOnlyMeasuredApart, profileOf, stageOfPart } from "./profile";
import type { Finding } from "./why-slow";

/** A standing cause makes its callers wait this many times as long, and accounts for this share of the slowness. */
const CAUSE = { ratio: 1.35, share: 0.1 };
/** Or it strikes seldom and hard. */
const SELDOM = { ratio: 2, share: 0.5 };
const LISTED_SHARE = 0.03;
const MIX_SHARE = 0.5;
/** The shares of turns that are quicker than each threshold of a slow one. */
const THRESHOLDS = [0.5, 0.85, 0.97];

/** What there is to explain. */
export interface Slowness {
  table: TurnTable;
  isSelected: RowTest;
  /** What a turn adds to it, had it waited so long. */
  of: (row: number, waitMs: number) => number;
  total: number;
}

const waitAt = (table: TurnTable, row: number): number => table.waitMs[row] ?? 0;

function totalOf({ table, of }: Slowness, rows: Rows, lessMs: (row: number) => number = () => 0): number {
  return rows.reduce((total, row) => total + (table.weights[row] ?? 1) * of(row, waitAt(table, row) - lessMs(row)), 0);
}

export const slownessIn = (slowness: Omit<Slowness, "total">, rows: Rows): number =>
  totalOf({ ...slowness, total: 0 }, rows);

const asShare = ({ total }: Slowness, amount: number): number => Math.min(Math.max(amount / total || 0, 0), 1);

/** A change, with those of its turns that are asked about. */
export interface Held extends Found {
  inside: Rows;
  /** The share of the slowness that would go if its turns were as they usually are. */
  explains: number;
}

export function hold(slowness: Slowness, found: Found, among: Rows): Held {
  const inside = reporting(slowness.table.waitMs, alongside(found.rows, among));
  const amount = totalOf(slowness, inside) - totalOf(slowness, inside, found.excessMs);
  return { ...found, inside, explains: asShare(slowness, amount) };
}

const namesOf = ([first, second]: DimensionValue[]): Pick<Finding, "name" | "value" | "and"> => ({
  name: first?.name ?? "",
  value: first?.value ?? "",
  and: second ?? null,
});

/** One finding for each cause, however often it struck. */
export function findingsOfChanges({ table, isSelected }: Slowness, changes: readonly Held[]): Finding[] {
  const caused = changes.filter(({ change, inside }) => change.causes.length > 0 && inside.length > 0);
  return [...groupBy(caused, ({ change }) => JSON.stringify(change.causes)).values()].flatMap((own): Finding[] => {
    const [first] = own;
    if (!first) return [];
    const { causes, alike, basis, kind, stage } = first.change;
    const rows = [...new Set(own.flatMap(({ inside }) => inside))];
    const isMember = having(table, causes);
    const beside = (): Rows => alongside(table.rows, first.inside).filter((row) => !isMember(row));
    const its = profileOf(table, rows, isSelected);
    const others = profileOf(
      table,
      reporting(table.waitMs, basis === "same_time" ? beside() : first.usual),
      isSelected,
    );
    return [
      {
        ...{ ...namesOf(causes), alike, its, others, isChange: true, isCause: true },
        explains: Math.min(
          own.reduce((total, { explains }) => total + explains, 0),
          1,
        ),
        fillsSelection: basis !== "same_time",
        part: kind === "failing" ? grownPart(its.partsMs, others.partsMs) : stage,
      },
    ];
  });
}

/** Thresholds on how far a turn is over what it is held to. */
export function thresholdTests(overMs: (row: number) => number, rows: Rows): RowTest[] {
  const places = rows.map((_, place) => place);
  const sorted = sortedValues(
    rows.map((row) => overMs(row)),
    places,
  );
  return THRESHOLDS.map((share) => quantile(sorted, share)).map((limit) => (row) => overMs(row) > limit);
}

function differencesIn(table: TurnTable, rows: Rows, tests: RowTest[]): Difference[] {
  const stageOf = (some: Rows, others: Rows): ReturnType<typeof stageOfPart> => {
    const its = profileOf(table, some);
    return stageOfPart(grownPart(its.partsMs, profileOf(table, others).partsMs), its);
  };
  return standingDifferences({ table, tests, stageOf }, rows);
}

/** A difference that is always there explains a slow time only as far as more of its turns had it. */
export function mixFindings(slowness: Slowness, rows: Rows, tests: RowTest[], selected: Rows): Finding[] {
  const { table, isSelected } = slowness;
  const rest = rows.filter((row) => !isSelected(row));
  return differencesIn(table, rows, tests).flatMap(({ values, alike, ...difference }): Finding[] => {
    const [its, others] = [
      profileOf(table, difference.rows, isSelected),
      profileOf(table, difference.others, isSelected),
    ];
    const shareIn = (some: Rows): number => some.filter(having(table, values)).length / some.length;
    const moreTurns = (shareIn(selected) - shareIn(rest)) * scaledTurns(table, selected);
    const explains = asShare(slowness, moreTurns * ((its.waitMs ?? 0) - (others.waitMs ?? 0)));
    const part = grownPart(its.partsMs, others.partsMs);
    const isCause = !isOnlyMeasuredApart({ its, others });
    return explains < MIX_SHARE
      ? []
      : [{ ...namesOf(values), alike, its, others, explains, part, isCause, isChange: false, fillsSelection: false }];
  });
}

/** `rows` are turns outside any change, and `tests` tell the slow ones among them. */
export function standingFindings(slowness: Slowness, rows: Rows, tests: RowTest[]): Finding[] {
  const { table, isSelected } = slowness;
  return differencesIn(table, rows, tests).flatMap((difference): Finding[] => {
    const [its, others] = [
      profileOf(table, difference.rows, isSelected),
      profileOf(table, difference.others, isSelected),
    ];
    const otherwise = (its.turns * totalOf(slowness, difference.others)) / scaledTurns(table, difference.others);
    const explains = asShare(slowness, totalOf(slowness, difference.rows) - otherwise);
    const timesAsLong = (waitMs: number | null): number => (waitMs ?? 0) / (others.waitMs ?? Infinity);
    const isCause =
      !isOnlyMeasuredApart({ its, others }) &&
      ((explains >= CAUSE.share && timesAsLong(its.waitMs) >= CAUSE.ratio) ||
        (explains >= SELDOM.share &&
          timesAsLong(profileOf(table, difference.rows.filter(isSelected)).waitMs) >= SELDOM.ratio));
    if (explains < LISTED_SHARE || timesAsLong(its.waitMs) <= 1) return [];
    const { values, alike } = difference;
    const part = grownPart(its.partsMs, others.partsMs);
    return [
      { ...namesOf(values), alike, its, others, explains, part, isCause, isChange: false, fillsSelection: false },
    ];
  });
}
