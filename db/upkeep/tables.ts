// What the schema holds, read from ClickHouse, so that backup, erase and retention cover a new table by themselves.
import { z } from "zod";
import type { Database } from "../clickhouse/pools";
import { sql } from "../clickhouse/sql";
import { TABLE_NAMES } from "../migrations/migrate";

const columnRow = z.object({
  table: z.string(),
  name: z.string(),
  type: z.string(),
  kind: z.enum(["", "DEFAULT", "EPHEMERAL", "MATERIALIZED", "ALIAS"]),
  isKey: z.boolean(),
});
export type Column = z.infer<typeof columnRow>;

export interface Table {
  name: string;
  /** Its rows replace one another, so it is read with FINAL. */
  replaces: boolean;
  partitionKey: string;
  /** The engine, with its keys and settings. */
  definition: string;
  columns: Column[];
}

export const hasTrace = ({ columns }: Table): boolean => columns.some(({ name }) => name === "trace");
export const isRollup = (table: string): boolean => table.startsWith("rollup");

/** Every table but the list of applied migrations. */
export async function tablesOf({ upkeep, layout }: Database): Promise<Table[]> {
  const localNames = TABLE_NAMES.map((name) => layout.localName(name));
  const tables = await upkeep.rows(
    z.object({ name: z.string(), engine: z.string(), partitionKey: z.string(), definition: z.string() }),
    sql`SELECT name, engine, partition_key AS partitionKey, engine_full AS definition FROM system.tables
        WHERE database = currentDatabase() AND name IN (${localNames})`,
  );
  const columns = await upkeep.rows(
    columnRow,
    sql`SELECT table, name, type, default_kind AS kind, toBool(is_in_sorting_key OR is_in_partition_key) AS isKey
        FROM system.columns WHERE database = currentDatabase() AND table IN (${localNames}) ORDER BY table, position`,
  );
  return TABLE_NAMES.flatMap((name) =>
    tables
      .filter((table) => table.name === layout.localName(name))
      .map(({ name: localName, engine, partitionKey, definition }) => ({
        name,
        replaces: !/^(Replicated|Shared)?MergeTree$/.test(engine),
        partitionKey,
        definition,
        columns: columns.filter(({ table }) => table === localName),
      })),
  );
}
