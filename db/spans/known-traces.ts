import { z } from "zod";
import type { Connections } from "../clickhouse/connections";
import { idBytes, sql } from "../clickhouse/sql";

/** Keeps a query well under ClickHouse's limit on its length. */
const TRACES_PER_QUERY = 2000;

export async function knownAmong(db: Connections, traceIds: readonly string[]): Promise<Set<string>> {
  const known = new Set<string>();
  for (let from = 0; from < traceIds.length; from += TRACES_PER_QUERY) {
    const part = traceIds.slice(from, from + TRACES_PER_QUERY);
    const query = sql`SELECT lower(hex(trace)) AS traceId FROM known_traces WHERE trace IN (${part.map(idBytes)})`;
    for (const { traceId } of await db.rows(z.object({ traceId: z.string() }), query)) known.add(traceId);
  }
  return known;
}

/** Must come before a trace's first turn is written. */
export const noteTraces = (db: Connections, traceIds: readonly string[]): Promise<void> =>
  db.insert(
    "known_traces",
    ["trace_hex"],
    traceIds.map((traceId) => [traceId]),
  );
