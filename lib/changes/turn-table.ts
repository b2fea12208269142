// Turns in memory, a column for each figure. A row is a turn's number, and rows are in order of time.
import { countBefore, recordOf } from "../base/collections";
import { OUTCOMES, STAGES, type Outcome, type Stage, type Turn } from "../turns/turn";

/** In rising order. */
export type Rows = readonly number[];
/** Null is not reported. */
export type Column = readonly (number | null)[];
export type RowTest = (row: number) => boolean;

export interface DimensionValue {
  name: string;
  value: string;
}

export interface Dimension {
  name: string;
  /** The first is empty, for the turns that have none. */
  values: string[];
  /** For each set of dimensions, a place in `values`. */
  codes: Uint32Array;
}

export const FLAGS = { noAudio: 1, failed: 2, asrIncludesSilence: 4 } as const;

export interface TurnColumns {
  atMs: readonly number[];
  callHashes: readonly number[];
  /** How many turns each stands for. */
  weights: readonly number[];
  /** Turns with the same dimensions share a set. */
  sets: readonly number[];
  waitMs: Column;
  queueMs: Column;
  stagesMs: Record<Stage, Column>;
  flags: readonly number[];
  /** Places in STAGES and OUTCOMES, or -1. */
  abandonedStages: readonly number[];
  outcomes: readonly number[];
  /** The further columns that one view asked for. */
  more: Partial<Record<string, Column>>;
}

export interface TurnTable extends TurnColumns {
  rows: Rows;
  /** Numbered from 0. */
  calls: readonly number[];
  callCount: number;
  dimensions: Dimension[];
}

function encodeDimensions(sets: readonly (readonly DimensionValue[])[]): Dimension[] {
  const byName = new Map<string, { codes: Uint32Array; places: Map<string, number> }>();
  for (const [set, pairs] of sets.entries()) {
    for (const { name, value } of pairs) {
      const known = byName.get(name) ?? { codes: new Uint32Array(sets.length), places: new Map([["", 0]]) };
      byName.set(name, known);
      if (!known.places.has(value)) known.places.set(value, known.places.size);
      known.codes[set] = known.places.get(value) ?? 0;
    }
  }
  return [...byName]
    .map(([name, { codes, places }]) => ({ name, codes, values: [...places.keys()] }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function buildTable(columns: TurnColumns, sets: readonly (readonly DimensionValue[])[]): TurnTable {
  const numbers = new Map<number, number>();
  const calls = columns.callHashes.map((hash) => numbers.get(hash) ?? numbers.set(hash, numbers.size).size - 1);
  const rows = calls.map((_, row) => row);
  return { ...columns, rows, calls, callCount: numbers.size, dimensions: encodeDimensions(sets) };
}

export type TableTurn = Pick<Turn, "conversationId" | "at" | "waitMs" | "queueMs" | "stagesMs" | "dimensions"> &
  Pick<Turn, keyof typeof FLAGS | "abandonedStage" | "outcome">;

const FLAG_NAMES = Object.keys(FLAGS) as (keyof typeof FLAGS)[];

export function tableOfTurns(unsorted: readonly TableTurn[]): TurnTable {
  const turns = unsorted.toSorted((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at)));
  const numbers = new Map<string, number>();
  const numberOf = (id: string): number => numbers.get(id) ?? numbers.set(id, numbers.size).size - 1;
  const columns: TurnColumns = {
    atMs: turns.map(({ at }) => Date.parse(at)),
    // Scattered, since calls are thinned by it.
    callHashes: turns.map(({ conversationId }) => Math.imul(numberOf(conversationId), 0x9e3779b1) >>> 1),
    weights: turns.map(() => 1),
    sets: turns.map((_, row) => row),
    waitMs: turns.map(({ waitMs }) => waitMs),
    queueMs: turns.map(({ queueMs }) => queueMs),
    stagesMs: recordOf(STAGES, (stage) => turns.map((turn) => (turn.noAudio ? null : turn.stagesMs[stage]))),
    flags: turns.map((turn) => FLAG_NAMES.reduce((flags, name) => flags + (turn[name] ? FLAGS[name] : 0), 0)),
    abandonedStages: turns.map(({ abandonedStage }) => STAGES.findIndex((stage) => stage === abandonedStage)),
    outcomes: turns.map(({ outcome }) => OUTCOMES.findIndex((one) => one === outcome)),
    more: {},
  };
  const sets = turns.map(({ dimensions }) => Object.entries(dimensions).map(([name, value]) => ({ name, value })));
  return buildTable(columns, sets);
}

export const hasFlag = (table: TurnTable, row: number, flag: keyof typeof FLAGS): boolean =>
  ((table.flags[row] ?? 0) & FLAGS[flag]) !== 0;

export const abandonedStageAt = (table: TurnTable, row: number): Stage | null =>
  STAGES[table.abandonedStages[row] ?? -1] ?? null;

export const outcomeAt = (table: TurnTable, row: number): Outcome | null => OUTCOMES[table.outcomes[row] ?? -1] ?? null;

export const timeAt = (table: TurnTable, row: number | undefined): number => table.atMs[row ?? -1] ?? NaN;

/** Empty for a turn that has none. */
export function dimensionReader(table: TurnTable, name: string): (row: number) => string {
  const dimension = table.dimensions.find((one) => one.name === name);
  return (row) => dimension?.values[dimension.codes[table.sets[row] ?? 0] ?? 0] ?? "";
}

/** True for the turns that have all of these. */
export function having(table: TurnTable, values: readonly DimensionValue[]): RowTest {
  const tests = values.map(({ name, value }): RowTest => {
    const dimension = table.dimensions.find((one) => one.name === name);
    const code = dimension?.values.indexOf(value);
    return (row) => dimension !== undefined && dimension.codes[table.sets[row] ?? 0] === code;
  });
  return tests.length === 1 && tests[0] ? tests[0] : (row) => tests.every((test) => test(row));
}

export const isSameValue = (a: DimensionValue, b: DimensionValue): boolean => a.name === b.name && a.value === b.value;

/** How many of the rows come before this one. */
export const placeOf = (rows: Rows, row: number): number => countBefore(rows, (one) => one, row);

/** Those of `rows` from the first of `some` to its last. */
export const alongside = (rows: Rows, some: Rows): Rows =>
  rows.slice(placeOf(rows, some[0] ?? 0), placeOf(rows, (some.at(-1) ?? -1) + 1));

export function rowsBetween(table: TurnTable, rows: Rows, fromMs = -Infinity, toMs = Infinity): Rows {
  const placeAt = (ms: number): number => countBefore(rows, (row) => timeAt(table, row), ms);
  return rows.slice(placeAt(fromMs), placeAt(toMs));
}

export function isAmong(table: TurnTable, groups: readonly Rows[]): RowTest {
  const marks = new Uint8Array(table.rows.length);
  for (const rows of groups) for (const row of rows) marks[row] = 1;
  return (row) => marks[row] === 1;
}

export function without(table: TurnTable, rows: Rows, ...groups: Rows[]): Rows {
  const isLeftOut = isAmong(table, groups);
  return rows.filter((row) => !isLeftOut(row));
}

export const countCalls = (table: TurnTable, rows: Rows): number => new Set(rows.map((row) => table.calls[row])).size;

/** About `most` of the rows, in whole calls. */
export function thinByCall(table: TurnTable, rows: Rows, most: number): Rows {
  const bound = (most / rows.length) * 2 ** 31;
  return rows.length <= most ? rows : rows.filter((row) => (table.callHashes[row] ?? 0) < bound);
}

/** At most `most` of the first `end` rows, evenly spread. Quicker, where calls need not be whole. */
export function thinEvenly(rows: Rows, most: number, end = rows.length): Rows {
  if (end <= most) return rows.slice(0, end);
  const thinned: number[] = [];
  for (let place = 0; place < most; place++) thinned.push(rows[Math.floor((place * end) / most)] ?? 0);
  return thinned;
}

/** The commonest of what is not null, and its share of the rows. */
export function commonest<Value>(
  rows: Rows,
  valueAt: (row: number) => Value | null,
): { value: Value; share: number } | null {
  const counts = new Map<Value, number>();
  for (const value of rows.map(valueAt)) if (value !== null) counts.set(value, (counts.get(value) ?? 0) + 1);
  const [first] = [...counts].sort((a, b) => b[1] - a[1]);
  return first ? { value: first[0], share: first[1] / rows.length } : null;
}
