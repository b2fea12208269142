import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Connections } from "../../clickhouse/connections";
import { sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { TURN_ID } from "../../turns/rows";

/** The newest three, from different calls where there are that many. */
export async function exampleTurns(db: Connections, filter: TurnFilter, ...conditions: Sql[]): Promise<string[]> {
  const rows = await db.rows(
    z.object({ id: z.string(), call: z.string() }),
    sql`SELECT ${TURN_ID} AS id, conversation_id AS call ${matchingTurns(filter, ...conditions)}
        ORDER BY at_ms DESC, id LIMIT 100`,
  );
  const firsts = rows.filter(({ call }, position) => rows.findIndex((row) => row.call === call) === position);
  return [...new Set([...firsts, ...rows])].slice(0, 3).map(({ id }) => id);
}
