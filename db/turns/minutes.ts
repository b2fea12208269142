import { z } from "zod";
import { MINUTE_MS } from "../../lib/base/duration";
import type { Connections } from "../clickhouse/connections";
import { sql } from "../clickhouse/sql";

/** By the minute's start, oldest first. A mark changes whenever a turn of its minute is added, revised or removed. */
export type MinuteMarks = ReadonlyMap<number, string>;

/** Read from a projection, and so not FINAL. A merge can change a mark too, which only costs a recount. */
export async function minuteMarks(db: Connections, fromMs: number, toMs: number): Promise<MinuteMarks> {
  const rows = await db.rows(
    z.object({ minute: z.number(), mark: z.string() }),
    sql`SELECT intDiv(at_ms, 60000) AS minute, toString(sum(cityHash64(key, version, digest))) AS mark FROM turns
        WHERE minute >= ${Math.floor(fromMs / MINUTE_MS)} AND minute < ${Math.ceil(toMs / MINUTE_MS)}
        GROUP BY minute ORDER BY minute`,
  );
  return new Map(rows.map(({ minute, mark }) => [minute * MINUTE_MS, mark]));
}
