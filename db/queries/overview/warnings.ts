import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { selectFigures, planRead } from "../../rollups/figures";
import { TURNS_BY_UNMEASURED, TURNS_BY_WARNING } from "../../rollups/measures";
import { IS_UNMEASURED } from "../../turns/filter";

interface Tallied {
  text: string;
  turns: number;
}

/** Turns that are still going on, which began after `settledBeforeMs` and have no answer yet, are left out. */
export async function commonWarnings(db: Connections, filter: TurnFilter, settledBeforeMs: number): Promise<Tallied[]> {
  const counted = selectFigures(await planRead(db, filter, { untilMs: settledBeforeMs }), {
    turnsOnlyIf: sql`notEmpty(warnings) AND (answered IS NOT NULL OR ${IS_UNMEASURED} OR at_ms < ${settledBeforeMs})`,
    columns: (figures) =>
      sql`${figures.of({ ofTurns: TURNS_BY_WARNING, ofRollups: raw("sumMap(turns_by_warning)"), joinedBy: "sumMap" })} AS counted`,
  });
  return listCommonest(db, counted);
}

export async function commonUnmeasuredReasons(db: Connections, filter: TurnFilter): Promise<Tallied[]> {
  const counted = selectFigures(await planRead(db, filter), {
    turnsOnlyIf: IS_UNMEASURED,
    columns: (figures) =>
      sql`${figures.of({ ofTurns: TURNS_BY_UNMEASURED, ofRollups: raw("sumMap(turns_by_unmeasured)"), joinedBy: "sumMap" })} AS counted`,
  });
  return listCommonest(db, counted);
}

function listCommonest(db: Connections, counted: Sql): Promise<Tallied[]> {
  return db.rows(
    z.object({ text: z.string(), turns: z.number() }),
    sql`SELECT text, turns FROM (${counted}) ARRAY JOIN mapKeys(counted) AS text, mapValues(counted) AS turns
        ORDER BY turns DESC, text LIMIT 20`,
  );
}
