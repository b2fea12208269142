// The dimension values whose turns are hit more often than other turns of the same time.
import { groupBy, sum } from "../base/collections";
import type { Stage } from "../turns/turn";
import { countByCall, surprise, weightInCall } from "./exceedance";
import { countCalls, having, isSameValue, thinByCall } from "./turn-table";
import type { DimensionValue, Rows, RowTest, TurnTable } from "./turn-table";

const CALLS_PER_STRATUM = 15;
const MOST_STRATA = 24;

/** What happened to a turn, rather than what it was given. These are blamed only when nothing else can be. */
export const isSymptom = ({ name }: DimensionValue): boolean =>
  ["cacheMiss", "coldStart", "newConnection"].includes(name);

/** What the team runs, as against who is calling. More traffic for one of these is a change. */
export const isSetUp = (name: string): boolean =>
  /^(asr|llm|tts)[A-Z]/.test(name) ||
  ["version", "architecture", "instrumentation", "source", "fallbackFrom", "voice"].includes(name) ||
  isSymptom({ name, value: "" });

interface Sums {
  turns: number;
  hits: number;
  /** The hits that these turns would have, were they like all others of their time. */
  expected: number;
}

export interface Suspect extends DimensionValue {
  /** The log-likelihood ratio of its being hit more often. */
  evidence: number;
  /** The logarithm of how many values could have stood in its place. */
  penalty: number;
}

/** Turns in strata of time, as in the Mantel-Haenszel test, and weighted for the clustering of calls. */
export class StratifiedTurns {
  readonly #rows: { row: number; sums: Sums }[] = [];
  readonly #all: Sums = { turns: 0, hits: 0, expected: 0 };

  constructor(
    private readonly table: TurnTable,
    rows: Rows,
    isHit: RowTest,
    correlation: number,
  ) {
    const calls = countByCall(table, rows, isHit);
    const strata = Math.min(Math.max(Math.floor(calls.size / CALLS_PER_STRATUM), 1), MOST_STRATA);
    const size = Math.ceil(rows.length / strata);
    for (let start = 0; start < rows.length; start += size) {
      const stratum: Sums = { turns: 0, hits: 0, expected: 0 };
      const members = rows.slice(start, start + size).map((row) => {
        const turns = weightInCall(calls.get(table.calls[row] ?? 0)?.turns ?? 1, correlation);
        const sums = { turns, hits: isHit(row) ? turns : 0, expected: 0 };
        add(stratum, sums);
        return { row, sums };
      });
      for (const member of members) {
        member.sums.expected = (member.sums.turns * stratum.hits) / stratum.turns;
        add(this.#all, member.sums);
        this.#rows.push(member);
      }
    }
  }

  evidenceFor(isMember: RowTest): number {
    const own: Sums = { turns: 0, hits: 0, expected: 0 };
    for (const { row, sums } of this.#rows) if (isMember(row)) add(own, sums);
    return this.#evidence(own);
  }

  /** Each value with any evidence against it, the strongest for its penalty first. */
  suspects(): Suspect[] {
    const bySet = new Map<number, Sums>();
    for (const { row, sums } of this.#rows) addAt(bySet, this.table.sets[row] ?? 0, sums);
    const varying = this.table.dimensions.flatMap((dimension) => {
      const byCode = new Map<number, Sums>();
      for (const [set, sums] of bySet) addAt(byCode, dimension.codes[set] ?? 0, sums);
      return byCode.size > 1 ? [{ ...dimension, byCode }] : [];
    });
    return varying
      .flatMap(({ name, values, byCode }) => {
        // Each dimension gets an equal part of the allowance for luck, but a release is suspected first.
        const penalty = Math.log(byCode.size * (name === "version" ? 1 : varying.length));
        return [...byCode]
          .map(([code, sums]) => ({ name, value: values[code] ?? "", evidence: this.#evidence(sums), penalty }))
          .filter(({ value, evidence }) => value !== "" && evidence > 0);
      })
      .sort((a, b) => b.evidence - b.penalty - (a.evidence - a.penalty));
  }

  #evidence({ turns, hits, expected }: Sums): number {
    const all = this.#all;
    if (hits <= expected + 1e-9) return 0;
    return surprise(turns, hits, expected) + surprise(all.turns - turns, all.hits - hits, all.expected - expected);
  }
}

function add(total: Sums, more: Sums): void {
  total.turns += more.turns;
  total.hits += more.hits;
  total.expected += more.expected;
}

function addAt(totals: Map<number, Sums>, key: number, more: Sums): void {
  const total = totals.get(key);
  if (total) add(total, more);
  else totals.set(key, { ...more });
}

/** The values that at least this share of the rows have. */
export function valuesOfMost(table: TurnTable, rows: Rows, share: number): DimensionValue[] {
  return table.dimensions.flatMap(({ name, values, codes }) => {
    const counts = new Map<number, number>();
    for (const row of rows) {
      const code = codes[table.sets[row] ?? 0] ?? 0;
      counts.set(code, (counts.get(code) ?? 0) + 1);
    }
    const common = [...counts].filter(([code, turns]) => code > 0 && turns >= share * rows.length);
    return common.map(([code]) => ({ name, value: values[code] ?? "" }));
  });
}

/** Two values go together when this share of the turns that have either have both, and likewise of those that lack either. */
const ALIKE = 0.75;

/** The other values that pick out much the same of these rows. */
export function valuesAlike(table: TurnTable, rows: Rows, value: DimensionValue): DimensionValue[] {
  const own = rows.filter(having(table, [value]));
  return valuesOfMost(table, own, ALIKE).filter((other) => {
    const hasOther = having(table, [other]);
    const both = own.filter(hasOther).length;
    const either = own.length + rows.filter(hasOther).length - both;
    return !isSameValue(other, value) && both >= ALIKE * either && rows.length - either >= ALIKE * (rows.length - both);
  });
}

/** Puts first the value that a team would act on. One stage's provider is not to blame for another stage's time. */
export function inOrderOfBlame<Value extends DimensionValue>(values: readonly Value[], stage: Stage | null): Value[] {
  const order = [
    ...["fallbackFrom", "version", `${stage}Provider`, `${stage}Model`, `${stage}Region`],
    ...["architecture", "service", "region", "tool", "transport"],
  ];
  const rank = (value: DimensionValue): number => {
    const { name } = value;
    if (order.includes(name)) return order.indexOf(name);
    const [, ownStage = stage] = /^(asr|llm|tts)[A-Z]/.exec(name) ?? [];
    return order.length + (ownStage !== stage ? 3 : isSymptom(value) ? 2 : name.startsWith("tag.") ? 1 : 0);
  };
  return values.toSorted((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name));
}

/** Of a value and those that fit the same turns as well, the one to name, and then the rest that go with it. */
export function nameAmongAlike(
  table: TurnTable,
  rows: Rows,
  value: DimensionValue,
  stage: Stage | null,
  evidenceFor: (value: DimensionValue) => number,
): { value: DimensionValue; alike: DimensionValue[] } {
  const group = [{ name: value.name, value: value.value }, ...valuesAlike(table, rows, value)];
  const least = evidenceFor(value) * (isSymptom(value) ? 0.5 : 0.97) - 1;
  const ordered = inOrderOfBlame(group, stage);
  const named = ordered.find((one) => evidenceFor(one) >= least) ?? value;
  return { value: named, alike: ordered.filter((one) => one !== named) };
}

/** One unlucky call makes all of its dimensions look guilty. */
export const FEWEST_HIT_CALLS = 3;

export const hasEnoughHitCalls = (table: TurnTable, rows: Rows, isHit: RowTest, fewest = FEWEST_HIT_CALLS): boolean =>
  countCalls(table, rows.filter(isHit)) >= fewest;

/** The values that enough calls have, and not all. */
export function countTestedValues(table: TurnTable, all: Rows): number {
  const rows = thinByCall(table, all, 10_000);
  return sum(
    table.dimensions.map(({ codes }) => {
      const byCode = groupBy(rows, (row) => codes[table.sets[row] ?? 0] ?? 0);
      const tested = [...byCode].filter(
        ([code, own]) => code > 0 && countCalls(table, own.slice(0, 200)) >= FEWEST_HIT_CALLS,
      );
      return byCode.size > 1 ? tested.length : 0;
    }),
  );
}
