// A backup is loaded into tables of its own, which join the real ones only once all of it has arrived and is sound.
import { randomBytes } from "node:crypto";
import { z } from "zod";
import { InputError } from "../lib/errors";
import type { Batch } from "./backup-format";
import type { Database } from "./database";
import { identifier, LOCAL_SUFFIX } from "./layout";
import { LOOKUP_SECRET_TOPIC } from "./lookup-secrets";
import { applyMigrationsAfter } from "./migrate";
import { loadPreferences, savePreference } from "./preferences";
import { hasRows } from "./rows";
import { raw, sql, type Sql } from "./sql";
import { hasTrace, tablesOf, type Table } from "./tables";

const STAGING_NAME = "^restoring_[0-9a-f]{8}_";

/** Even with no data of its own, a server can have rows in these that would hide restored ones. */
const ALWAYS_EMPTIED = ["turns", "rollups", "checkpoints", "rederivations", "expired_traces"];
/** Longer than a rollup takes to make. */
const ROLLUP_MS = 60_000;

/** What a person would miss. A server that has only been started has none of it. */
function ownDataIn({ name }: Table): Sql | null {
  if (name === "spans") return raw("spans");
  if (name === "turns") return raw("turns FINAL WHERE NOT deleted");
  if (name === "rollups") return raw("rollups FINAL WHERE turn_count > 0");
  if (name === "preferences") return raw("preferences FINAL WHERE topic IN ('budget', 'slo') AND value IS NOT NULL");
  return null;
}

export async function refuseIfInUse(db: Database): Promise<void> {
  for (const table of await tablesOf(db)) {
    const from = ownDataIn(table);
    if (!from || !(await hasRows(db.upkeep, from))) continue;
    throw new InputError(
      `There is data here already (${table.name}). Restore into a new directory or database, or add --replace to delete all that is here.`,
    );
  }
}

/** Also those that an interrupted restore left. */
export async function dropStagingTables({ upkeep, layout }: Database): Promise<void> {
  const found = await upkeep.rows(
    z.object({ name: z.string() }),
    sql`SELECT name FROM system.tables WHERE database = currentDatabase() AND match(name, ${STAGING_NAME})`,
  );
  const names = new Set(
    found.map(({ name }) => (name.endsWith(LOCAL_SUFFIX) ? name.slice(0, -LOCAL_SUFFIX.length) : name)),
  );
  for (const statement of [...names].flatMap((name) => layout.drop(name))) await upkeep.command(statement);
}

export class Staging {
  readonly #prefix = `restoring_${randomBytes(4).toString("hex")}_`;
  readonly #filled = new Set<string>();

  constructor(
    private readonly db: Database,
    private readonly tables: readonly Table[],
  ) {}

  /** Columns that came after the backup was taken get their defaults, as they do in a migration. */
  async load({ table: name, columns, text }: Batch): Promise<void> {
    const { upkeep, layout } = this.db;
    const table = this.tables.find((known) => known.name === name);
    const stranger = columns.find((column) => !table?.columns.some((known) => known.name === column));
    if (!table || stranger !== undefined)
      throw new InputError(`The backup holds ${name}.${stranger}, which this Turnscope does not know.`);
    if (!this.#filled.has(name)) {
      for (const statement of layout.createLike(this.#prefix + name, name, hasTrace(table)))
        await upkeep.command(statement);
      this.#filled.add(name);
    }
    await upkeep.insertText(
      sql`INSERT INTO ${identifier(this.#prefix + name)} (${columns.map(identifier)})
          SETTINGS max_partitions_per_insert_block = 0 FORMAT JSONCompactEachRow`,
      text,
    );
  }

  /** Links the loaded parts into the real tables, which copies nothing. */
  async commit(schema: number, replace: boolean): Promise<void> {
    const { upkeep, layout } = this.db;
    // A running receiver goes on hashing with the secret that it has.
    const secrets = await loadPreferences(upkeep, LOOKUP_SECRET_TOPIC, z.string());
    // A rollup of the data that was here may be under way, and must not pass for up to date.
    await upkeep.command(sql`INSERT INTO rollup_changes (at_ms, until_ms) SELECT at_ms, ${Date.now() + ROLLUP_MS}
      FROM rollup_changes SETTINGS max_partitions_per_insert_block = 0`);
    // What is derived goes in last, so that an interruption cannot leave a checkpoint ahead of its turns.
    const rankOf = ({ name }: Table): number => ["expired_traces", "turns", "known_traces", "spans"].indexOf(name);
    for (const { name } of this.tables.toSorted((a, b) => rankOf(b) - rankOf(a))) {
      if ((replace && name !== "rollup_changes") || ALWAYS_EMPTIED.includes(name))
        await upkeep.command(sql`TRUNCATE TABLE ${layout.everywhere(name)} SETTINGS max_table_size_to_drop = 0`);
      if (this.#filled.has(name))
        await upkeep.command(
          sql`ALTER TABLE ${layout.everywhere(name)} ATTACH PARTITION ALL FROM ${layout.local(this.#prefix + name)}`,
        );
      if (name === "preferences")
        for (const [id, secret] of secrets) await savePreference(upkeep, LOOKUP_SECRET_TOPIC, id, secret);
    }
    await applyMigrationsAfter(upkeep, layout, schema);
  }
}
