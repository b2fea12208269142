import { z } from "zod";
import { coverOf, GRAIN_MS } from "../../lib/rollups/cover";
import { STAGES } from "../../lib/turns/turn";
import type { Connections } from "../clickhouse/connections";
import { anyOf, raw, sql, type Sql } from "../clickhouse/sql";
import { dimensionOf } from "../turns/filter";
import { SERVICE } from "../turns/per-service";
import { shareColumn } from "../turns/rows";
import { bucketStart } from "../turns/spreads";
import { selectFigures, planRead, type Figures, type ReadPlan } from "./figures";
import { ALL_TIME, grainsIn, loadFinalBeforeMs, within } from "./freshness";
import {
  allowancesColumn,
  COUNTS,
  cutLatency,
  DURATIONS,
  FIRST_MS_BY_VERSION,
  MEASURES_VERSION,
  rollupTable,
  SLICED_BY,
  TURNS_BY_UNMEASURED,
  TURNS_BY_WARNING,
  type Allowances,
  type Count,
} from "./measures";

export interface Period {
  grainMs: number;
  startMs: number;
}

/** A quieter minute is read faster as it is, and its rollup would be as large as its turns. */
const BUSY_MINUTE_TURNS = 2000;
/** Older minutes are inside hours that have rollups. */
const MINUTES_FOR_MS = 2 * GRAIN_MS.hour;

/** The periods that are over, have come to rest and lack an up-to-date rollup: the shorter first, newest first. */
export async function periodsToRollUp(db: Connections, allowances: Allowances, nowMs: number): Promise<Period[]> {
  const range = { ...ALL_TIME, fromMs: await loadFinalBeforeMs(db) };
  const grains = await grainsIn(db, range, { grainsMs: Object.values(GRAIN_MS), allowances }, nowMs);
  const recent = { fromMs: nowMs - MINUTES_FOR_MS, toMs: nowMs };
  const { gaps } = coverOf(recent, grains);
  const minutes = await db.rows(
    z.object({ startMs: z.number() }),
    sql`SELECT ${bucketStart(GRAIN_MS.minute)} AS startMs FROM turns WHERE ${anyOf(gaps.map(within))}
        GROUP BY startMs HAVING count() >= ${BUSY_MINUTE_TURNS}`,
  );
  const changing = await db.rows(
    z.object({ at_ms: z.number() }),
    sql`SELECT DISTINCT at_ms FROM rollup_changes WHERE ${within(recent)} AND until_ms >= ${nowMs}`,
  );
  return [
    ...minutes
      .filter(({ startMs }) => startMs >= recent.fromMs && !changing.some(({ at_ms }) => at_ms === startMs))
      .map(({ startMs }) => ({ grainMs: GRAIN_MS.minute, startMs })),
    ...grains.flatMap(({ grainMs, stale }) => (stale ?? []).map((startMs) => ({ grainMs, startMs }))),
  ]
    .filter(({ grainMs, startMs }) => startMs + grainMs <= nowMs)
    .sort((a, b) => a.grainMs - b.grainMs || b.startMs - a.startMs);
}

function columnsOf(figures: Figures, allowances: Allowances): [name: string, value: Sql][] {
  const mapColumn = (name: string, ofTurns: Sql, joinedBy = "sumMap"): [string, Sql] => [
    name,
    sql`mapSort(${figures.of({ ofTurns, ofRollups: raw(`${joinedBy}(${name})`), joinedBy })})`,
  ];
  const histogram = (name: string, value: Sql): [string, Sql] =>
    mapColumn(`by_${name}`, sql`sumMapIf(map(assumeNotNull(${value}), toUInt64(1)), (${value}) IS NOT NULL)`);
  return [
    ["turn_count", figures.count("turns")],
    ["first_ms", figures.firstMs()],
    ["last_ms", figures.lastMs()],
    ["last_end_ms", figures.lastEndMs()],
    ["counts", sql`map(${Object.keys(COUNTS).map((name) => sql`${name}, ${figures.count(name as Count)}`)})`],
    mapColumn("turns_by_warning", TURNS_BY_WARNING),
    mapColumn("turns_by_unmeasured", TURNS_BY_UNMEASURED),
    mapColumn("first_ms_by_version", FIRST_MS_BY_VERSION, "minMap"),
    ...Object.entries(DURATIONS).map(([name, value]) => histogram(name, value)),
    ...STAGES.map((stage) => histogram(`cut_${stage}`, cutLatency(stage, allowances))),
    ...STAGES.map((stage) =>
      mapColumn(
        `total_${stage}`,
        sql`sumMapIf(map(assumeNotNull(latency_ms), assumeNotNull(${shareColumn(stage)})),
          latency_ms IS NOT NULL AND ${shareColumn(stage)} IS NOT NULL)`,
      ),
    ),
  ];
}

const SHORTER: Record<number, number> = { [GRAIN_MS.day]: GRAIN_MS.hour, [GRAIN_MS.hour]: GRAIN_MS.minute };

/** Computes a period's rollups afresh, from shorter ones where it can. `nowMs` must be from before this call. */
export async function rollUp(db: Connections, period: Period, allowances: Allowances, nowMs: number): Promise<void> {
  const { grainMs, startMs } = period;
  const range = { fromMs: startMs, toMs: startMs + grainMs };
  const ofSlices = await planRead(db, range, { bucketMs: SHORTER[grainMs] ?? 1, allowances, isSliced: true });
  const fromSlices: ReadPlan = { filter: range, cover: { runs: [{ ...range, grainMs }], gaps: [] }, isSliced: true };
  await insertRollups(db, period, ofSlices, true, allowances, nowMs);
  await insertRollups(db, period, fromSlices, false, allowances, nowMs);
}

async function insertRollups(
  db: Connections,
  { grainMs, startMs }: Period,
  plan: ReadPlan,
  isSlice: boolean,
  allowances: Allowances,
  nowMs: number,
): Promise<void> {
  const [table, key] = [rollupTable(isSlice), new Map([["service", SERVICE], ...(isSlice ? SLICED_BY : [])])];
  const keyColumns = [...key.values()];
  const keyOf = (values: Sql[]): Sql => sql`[${values.map((value) => sql`CAST(${value}, 'String')`)}]`;
  const keyParts = keyColumns.map((column, position) => sql`grouped[${position + 1}] AS ${column}`);
  let names: Sql[] = [];
  const figures = selectFigures(plan, {
    groupBy: keyOf([...key.keys()].map(dimensionOf)),
    groupRollupsBy: keyOf(keyColumns),
    columns(of) {
      const columns = columnsOf(of, allowances);
      names = columns.map(([name]) => raw(name));
      return sql`${columns.map(([, value], position) => sql`${value} AS value${position}`)}`;
    },
  });
  const into = sql`INSERT INTO ${table} (grain_ms, at_ms, as_of_ms, measures_version, ${keyColumns}`;
  const select = sql`SELECT ${grainMs}, ${startMs}, ${nowMs}, ${MEASURES_VERSION}, ${keyParts}`;
  // One thread, to leave the rest of a small machine to ingestion.
  await db.command(sql`${into}, allowances_ms, ${names}) ${select}, ${allowancesColumn(allowances)}, * EXCEPT (grouped)
    FROM (${figures}) SETTINGS max_threads = 1, do_not_merge_across_partitions_select_final = 1`);
  // A key whose turns have all gone is emptied, and a period with none at all still gets a row.
  await db.command(sql`${into}) ${select} FROM (
    SELECT arrayJoin(if(count() = 0, [[${keyColumns.map(() => "")}]], groupArrayIf(${keyOf(keyColumns)}, as_of_ms < ${nowMs}))) AS grouped
    FROM ${table} FINAL WHERE grain_ms = ${grainMs} AND at_ms = ${startMs})`);
}
