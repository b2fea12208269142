// Which rollups are up to date.
import { z } from "zod";
import { GRAIN_MS, type Grain, type Interval } from "../../lib/rollups/cover";
import type { Connections } from "../clickhouse/connections";
import { allOf, raw, sql, type Sql } from "../clickhouse/sql";
import { loadPreferences, savePreference } from "../settings/preferences";
import { allowancesColumn, MEASURES_VERSION, rollupTable, type Allowances } from "./measures";

export const ALL_TIME: Interval = { fromMs: Number.MIN_SAFE_INTEGER, toMs: Number.MAX_SAFE_INTEGER };

export const within = ({ fromMs, toMs }: Interval): Sql => sql`at_ms >= ${fromMs} AND at_ms < ${toMs}`;

const [TOPIC, FINAL_BEFORE, DROPPED_BEFORE] = ["rollups", "finalBeforeMs", "droppedBeforeMs"];

const loadMark = async (db: Connections, name: string): Promise<number> =>
  (await loadPreferences(db, TOPIC, z.number())).get(name) ?? 0;

async function advanceMark(db: Connections, name: string, ms: number): Promise<void> {
  if (ms > (await loadMark(db, name))) await savePreference(db, TOPIC, name, ms);
}

/** Once turns have expired their rollups are all that is left, and a late turn must not have them made again. */
export const makeFinalBefore = (db: Connections, ms: number): Promise<void> => advanceMark(db, FINAL_BEFORE, ms);
export const loadFinalBeforeMs = (db: Connections): Promise<number> => loadMark(db, FINAL_BEFORE);

export const noteDroppedBefore = (db: Connections, ms: number): Promise<void> => advanceMark(db, DROPPED_BEFORE, ms);
/** A stored turn from before this came after its day was dropped, so it is in no rollup. */
export const loadDroppedBeforeMs = (db: Connections): Promise<number> => loadMark(db, DROPPED_BEFORE);

export interface Needs {
  grainsMs: readonly number[];
  /** Slices are written first, so they are up to date wherever the rows of whole services are. */
  isSliced?: boolean;
  /** Rollups that were made under other budgets will not do. */
  allowances?: Allowances;
  /** The services for which that matters. */
  ofServices?: Sql;
}

const grainRow = z.object({ grainMs: z.number(), fresh: z.array(z.number()), stale: z.array(z.number()) });

/** Of the periods that start in the range. Notices that ran out before `quietSinceMs` are the only ones listed as stale. */
export async function grainsIn(
  db: Connections,
  range: Interval,
  { grainsMs, isSliced = false, allowances, ofServices = raw("true") }: Needs,
  quietSinceMs = Number.MAX_SAFE_INTEGER,
): Promise<Grain[]> {
  const isOffBudget = allowances
    ? allOf([raw("turn_count > 0"), ofServices, sql`allowances_ms != ${allowancesColumn(allowances)}`])
    : raw("false");
  const rows = await db.rows(
    grainRow,
    sql`WITH (SELECT max(toInt64OrZero(ifNull(value, ''))) FROM preferences FINAL
          WHERE topic = ${TOPIC} AND name = ${FINAL_BEFORE}) AS finalBeforeMs
        SELECT grainMs, arraySort(groupArrayIf(startMs, isFresh)) AS fresh,
          arraySort(groupArrayIf(startMs, NOT isFresh AND changedMs < ${quietSinceMs} AND grainMs > ${GRAIN_MS.minute})) AS stale
        FROM (
          SELECT grainMs, startMs, max(untilMs) AS changedMs,
            max(isRollup) AND (minIf(asOfMs, isRollup) > changedMs OR startMs < finalBeforeMs) AS isFresh
          FROM (
            SELECT toInt64(arrayJoin([${grainsMs}])) AS grainMs, at_ms - positiveModulo(at_ms, grainMs) AS startMs,
              until_ms AS untilMs, false AS isRollup, toInt64(0) AS asOfMs
            FROM rollup_changes WHERE ${within(range)}
            UNION ALL
            SELECT toInt64(grain_ms), at_ms, toInt64(0), true, if(measures_version < ${MEASURES_VERSION} OR (${isOffBudget}), 0, as_of_ms)
            FROM ${rollupTable(isSliced)} FINAL WHERE ${within(range)} AND grain_ms IN (${grainsMs})
          ) GROUP BY grainMs, startMs
        ) GROUP BY grainMs`,
  );
  // Only busy minutes are rolled up, so the others are far too many to list.
  return rows.map((grain) => (grain.grainMs === GRAIN_MS.minute ? { ...grain, stale: null } : grain));
}
