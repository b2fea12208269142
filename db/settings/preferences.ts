import { z } from "zod";
import type { Connections } from "../clickhouse/connections";
import { sql } from "../clickhouse/sql";

export async function loadPreferences<Value>(
  db: Connections,
  topic: string,
  schema: z.ZodType<Value>,
): Promise<Map<string, Value>> {
  const rows = await db.rows(
    z.object({ name: z.string(), value: z.string() }),
    sql`SELECT name, value FROM preferences FINAL WHERE topic = ${topic} AND value IS NOT NULL`,
  );
  return new Map(rows.map(({ name, value }) => [name, schema.parse(JSON.parse(value))]));
}

/** Null removes it. */
export const savePreference = (db: Connections, topic: string, name: string, value: unknown): Promise<void> =>
  db.insert("preferences", ["topic", "name", "value"], [[topic, name, value === null ? null : JSON.stringify(value)]]);
