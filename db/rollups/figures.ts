// Aggregates that read rollups where those are up to date and turns elsewhere, with the same result either way.
import { z } from "zod";
import type { TurnFilter } from "../../lib/api/filter";
import type { PerService } from "../../lib/budget/budget";
import { coverOf, GRAIN_MS, type Cover } from "../../lib/rollups/cover";
import type { Connections } from "../clickhouse/connections";
import { allOf, anyOf, raw, sql, type Sql } from "../clickhouse/sql";
import { matchingTurns } from "../turns/filter";
import { ofOwnService, SERVICE } from "../turns/per-service";
import { bucketStart, p99, ranks, spread } from "../turns/spreads";
import { ALL_TIME, grainsIn, loadDroppedBeforeMs, within, type Needs } from "./freshness";
import { COUNTS, DURATIONS, rollupTable, SLICED_BY, type Allowances, type Count, type Duration } from "./measures";

/** One aggregate, as it is taken over turns and over rollups, and the function that joins the two. */
interface Aggregate {
  ofTurns: Sql;
  ofRollups: Sql;
  joinedBy: string;
}

/** The columns of one query. */
export class Figures {
  readonly parts: Aggregate[] = [];

  constructor(private readonly usesRollups: boolean) {}

  of(aggregate: Aggregate): Sql {
    if (!this.usesRollups) return aggregate.ofTurns;
    const known = this.parts.findIndex(({ ofTurns }) => ofTurns.text === aggregate.ofTurns.text);
    return raw(`${aggregate.joinedBy}(part${known >= 0 ? known : this.parts.push(aggregate) - 1})`);
  }

  count(name: Count): Sql {
    return this.of({ ofTurns: COUNTS[name], ofRollups: sql`sum(counts[${name}])`, joinedBy: "sum" });
  }

  /** Turns, each counted as its service's weight. */
  scaledTurns(weights: PerService): Sql {
    const weight = sql`toFloat64(${ofOwnService(weights)})`;
    return this.of({ ofTurns: sql`sum(${weight})`, ofRollups: sql`sum(turn_count * ${weight})`, joinedBy: "sum" });
  }

  firstMs(): Sql {
    return this.of({ ofTurns: raw("minOrNull(at_ms)"), ofRollups: raw("minOrNull(first_ms)"), joinedBy: "min" });
  }

  lastMs(): Sql {
    return this.of({ ofTurns: raw("maxOrNull(at_ms)"), ofRollups: raw("maxOrNull(last_ms)"), joinedBy: "max" });
  }

  /** The last known moment of any turn. */
  lastEndMs(): Sql {
    return this.of({
      ofTurns: raw("maxOrNull(at_ms + ends_ms)"),
      ofRollups: raw("maxOrNull(last_end_ms)"),
      joinedBy: "max",
    });
  }

  services(): Sql {
    const names = raw("groupUniqArray(toString(service_name))");
    return sql`arraySort(${this.of({ ofTurns: names, ofRollups: names, joinedBy: "groupUniqArrayArray" })})`;
  }

  /** Turns whose latency passes a test, which may also look at their service. */
  withLatency(test: (latencyMs: Sql) => Sql): Sql {
    return this.of({
      ofTurns: sql`countIf(ifNull(${test(DURATIONS.latency)}, false))`,
      ofRollups: sql`sumArray(${valuesWhere(raw("by_latency"), test)})`,
      joinedBy: "sum",
    });
  }

  /** What `spreadColumn` reads. */
  spread(name: Duration): Sql {
    const [value, histogram] = [DURATIONS[name], raw(`by_${name}`)];
    if (!this.usesRollups) return spread(value);
    const count = this.of({
      ofTurns: sql`count(${value})`,
      ofRollups: sql`sumArray(${histogram}.values)`,
      joinedBy: "sum",
    });
    return sql`arrayConcat([toInt64(${count})], ${this.#ranked(ranks, value, histogram)})`;
  }

  /** It means nothing if there are no values. */
  p99Of(value: Sql, histogram: Sql): Sql {
    return this.usesRollups ? this.#ranked(p99, value, histogram) : sql`${raw(p99(""))}(${value}, 1)`;
  }

  #ranked(functionIn: (form: string) => string, value: Sql, histogram: Sql): Sql {
    return this.of({
      ofTurns: sql`${raw(functionIn("StateIf"))}(assumeNotNull(${value}), toUInt64(1), (${value}) IS NOT NULL)`,
      ofRollups: sql`${raw(functionIn("StateArray"))}(${histogram}.keys, ${histogram}.values)`,
      joinedBy: functionIn("Merge"),
    });
  }
}

/** A rollup's values whose keys pass a test. */
export const valuesWhere = (map: Sql, test: (key: Sql) => Sql): Sql =>
  sql`arrayFilter((amount, ms) -> ${test(raw("ms"))}, ${map}.values, ${map}.keys)`;

/** For a query that reads turns alone. */
export const OF_TURNS = new Figures(false);

/** Where some turns' figures come from. */
export interface ReadPlan {
  filter: TurnFilter;
  /** Null to read turns alone. */
  cover: Cover | null;
  isSliced: boolean;
}

interface Limits {
  /** No rollup may straddle two buckets of this width. */
  bucketMs?: number;
  allowances?: Allowances;
  /** Later turns are always read as they are. */
  untilMs?: number;
  /** Reads slices even if the filter needs none. */
  isSliced?: boolean;
}

/** Rollups know a turn's time, its service and its slice, and nothing else that it could be picked by. */
const isRolledUp = ({ fromMs: _from, toMs: _to, dimensions = [], ...rest }: TurnFilter): boolean =>
  dimensions.every(([name]) => name === "service" || SLICED_BY.has(name)) &&
  Object.values<unknown>(rest).every((value) => value === undefined);

const matchingRollups = ({ dimensions = [] }: TurnFilter): Sql =>
  allOf(dimensions.map(([name, values]) => sql`${SLICED_BY.get(name) ?? SERVICE} IN (${values})`));

export async function planRead(db: Connections, filter: TurnFilter, limits: Limits = {}): Promise<ReadPlan> {
  const { bucketMs = GRAIN_MS.day, allowances, untilMs = Infinity } = limits;
  const isSliced = limits.isSliced ?? (filter.dimensions ?? []).some(([name]) => SLICED_BY.has(name));
  const grainsMs = Object.values(GRAIN_MS).filter((grainMs) => bucketMs % grainMs === 0);
  if (!isRolledUp(filter) || grainsMs.length === 0) return { filter, cover: null, isSliced };
  const range = { fromMs: filter.fromMs ?? ALL_TIME.fromMs, toMs: filter.toMs ?? ALL_TIME.toMs };
  const needs: Needs = { grainsMs, isSliced, allowances, ofServices: matchingRollups(filter) };
  const [known, droppedBeforeMs] = await Promise.all([grainsIn(db, range, needs), loadDroppedBeforeMs(db)]);
  const grains = known.map((grain) => ({
    ...grain,
    fresh: grain.fresh.filter((startMs) => startMs + grain.grainMs <= untilMs),
  }));
  const cover = coverOf(range, grains);
  if (droppedBeforeMs > 0) cover.gaps.push({ fromMs: range.fromMs, toMs: droppedBeforeMs });
  return { filter, cover: cover.runs.length > 0 ? cover : null, isSliced };
}

export interface Selection {
  columns: (figures: Figures) => Sql;
  /** An expression of `at_ms` or `service_name`, which the columns can read as `grouped`. */
  groupBy?: Sql;
  /** The same for rollups, if it differs. */
  groupRollupsBy?: Sql;
  /** A further condition for the turns that are read as they are. */
  turnsOnlyIf?: Sql;
}

export function selectFigures(
  { filter, cover, isSliced }: ReadPlan,
  { columns, groupBy, groupRollupsBy, turnsOnlyIf = raw("true") }: Selection,
): Sql {
  const figures = new Figures(cover !== null);
  const selected = columns(figures);
  const [key, grouping] = groupBy ? [sql`${groupBy} AS grouped,`, raw("GROUP BY grouped")] : [raw(""), raw("")];
  if (!cover) return sql`SELECT ${key} ${selected} ${matchingTurns(filter, turnsOnlyIf)} ${grouping}`;

  const partsOf = (side: "ofTurns" | "ofRollups"): Sql[] =>
    figures.parts.map((part, position) => sql`${part[side]} AS part${position}`);
  const runs = cover.runs.map((run) => sql`grain_ms = ${run.grainMs} AND ${within(run)}`);
  return sql`SELECT ${raw(groupBy ? "grouped," : "")} ${selected} FROM (
      SELECT ${key} ${partsOf("ofTurns")} ${matchingTurns(filter, turnsOnlyIf, anyOf(cover.gaps.map(within)))} ${grouping}
      UNION ALL
      SELECT ${groupRollupsBy ? sql`${groupRollupsBy} AS grouped,` : key} ${partsOf("ofRollups")} FROM ${rollupTable(isSliced)} FINAL
      WHERE turn_count > 0 AND ${matchingRollups(filter)} AND (${anyOf(runs)}) ${grouping}
    ) ${grouping}`;
}

/** The one row of figures of the matching turns. */
export const figuresOf = async <Row>(
  db: Connections,
  filter: TurnFilter,
  row: z.ZodType<Row>,
  columns: Selection["columns"],
): Promise<Row> => db.one(row, selectFigures(await planRead(db, filter), { columns }));

/** A row for each bucket that has turns, in order, with its start as `startMs`. */
export async function figuresOverTime<Row>(
  db: Connections,
  filter: TurnFilter,
  bucketMs: number,
  row: z.ZodType<Row>,
  columns: Selection["columns"],
): Promise<Row[]> {
  const query = selectFigures(await planRead(db, filter, { bucketMs }), {
    columns: (figures) => sql`grouped AS startMs, ${columns(figures)}`,
    groupBy: bucketStart(bucketMs),
  });
  return db.rows(row, sql`${query} ORDER BY grouped`);
}
