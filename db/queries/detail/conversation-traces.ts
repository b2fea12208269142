import { z } from "zod";
import type { Connections } from "../../clickhouse/connections";
import { sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";

/** The traces that hold a conversation's turns, those nearest to a moment first, and how many there are in all. */
export async function tracesOfConversation(
  db: Connections,
  conversationId: string,
  nearMs: number,
  limit: number,
): Promise<{ traceIds: string[]; total: number }> {
  const rows = await db.rows(
    z.object({ traceId: z.string(), total: z.number() }),
    sql`SELECT lower(hex(trace)) AS traceId, count() OVER () AS total ${matchingTurns({ conversationId })}
        GROUP BY trace ORDER BY min(abs(at_ms - ${nearMs})), trace LIMIT ${limit}`,
  );
  return { traceIds: rows.map(({ traceId }) => traceId), total: rows[0]?.total ?? 0 };
}
