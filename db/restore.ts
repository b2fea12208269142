// A backup is loaded into tables of its own, which join the real ones only once all of it has arrived and is sound.
// Then a table is made that marks the decision, and each loaded table goes as it is done. So a process that dies at any
// point leaves either the old data or a restore that the next one can finish.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { InputError } from "../lib/errors";
import { noteRewrite } from "./backup";
import type { Batch } from "./backup-format";
import type { Database } from "./database";
import { identifier } from "./layout";
import { LOOKUP_SECRET_TOPIC } from "./lookup-secrets";
import { applyMigrationsAfter, TABLE_NAMES } from "./migrate";
import { hasRows } from "./rows";
import { SIGN_OUT_TOPIC } from "./sign-outs";
import { raw, sql, type Sql } from "./sql";
import { tablesOf, type Table } from "./tables";

const STAGING_NAME = /^(restoring_[0-9a-f]{8}_)(.*?)(?:_local)?$/;
/** With the backup's schema. */
const DECIDED = /^decided_(\d+)$/;
/** On a server, a decision that is younger than this may belong to a process that is still carrying it out. */
const FINISHED_WITHIN_SECONDS = 30;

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

interface Staged {
  prefix: string;
  name: string;
  ageSeconds: number;
}

async function listStaged({ upkeep }: Database): Promise<Staged[]> {
  const tables = await upkeep.rows(
    z.object({ name: z.string(), ageSeconds: z.number() }),
    sql`SELECT name, now() - metadata_modification_time AS ageSeconds FROM system.tables
        WHERE database = currentDatabase() AND match(name, ${STAGING_NAME.source})`,
  );
  return tables.map(({ name: whole, ageSeconds }) => {
    const [, prefix = "", name = ""] = STAGING_NAME.exec(whole) ?? [];
    return { prefix, name, ageSeconds };
  });
}

async function drop({ upkeep, layout }: Database, table: string): Promise<void> {
  for (const statement of layout.drop(table)) await upkeep.command(statement);
}

/** Returns whether there was one. It must run before anything reads the data. */
export async function finishInterruptedRestore(db: Database): Promise<boolean> {
  for (;;) {
    const decision = (await listStaged(db)).find(({ name }) => DECIDED.test(name));
    if (!decision) return false;
    if (!db.isShared || decision.ageSeconds >= FINISHED_WITHIN_SECONDS) {
      // The table that was being done may be half attached, so each that is left is emptied first.
      await attachStaged(db, decision.prefix, Number(DECIDED.exec(decision.name)?.[1]), true);
      return true;
    }
    await sleep(1000);
  }
}

/** Also those that an interrupted restore left. */
export async function dropStagingTables(db: Database): Promise<void> {
  await finishInterruptedRestore(db);
  for (const { prefix, name } of await listStaged(db)) await drop(db, prefix + name);
}

/** Links the loaded parts into the real tables, which copies nothing. */
async function attachStaged(db: Database, prefix: string, schema: number, replace: boolean): Promise<void> {
  const { upkeep, layout } = db;
  const staged = new Set((await listStaged(db)).flatMap((table) => (table.prefix === prefix ? [table.name] : [])));
  // A rollup of the data that was here may be under way, and must not pass for up to date.
  await upkeep.command(sql`INSERT INTO rollup_changes (at_ms, until_ms) SELECT at_ms, ${Date.now() + ROLLUP_MS}
    FROM rollup_changes SETTINGS max_partitions_per_insert_block = 0`);
  // What is derived goes in last, so that a builder in another process cannot get ahead of its spans.
  const rankOf = (name: string): number => ["expired_traces", "turns", "known_traces", "spans"].indexOf(name);
  for (const name of TABLE_NAMES.filter((table) => staged.has(table)).sort((a, b) => rankOf(b) - rankOf(a))) {
    if ((replace && name !== "rollup_changes") || ALWAYS_EMPTIED.includes(name))
      await upkeep.command(
        sql`TRUNCATE TABLE ${layout.everywhere(name)} SETTINGS max_table_size_to_drop = 0, alter_sync = 2`,
      );
    await upkeep.command(
      sql`ALTER TABLE ${layout.everywhere(name)} ATTACH PARTITION ALL FROM ${layout.local(prefix + name)} SETTINGS alter_sync = 2`,
    );
    await drop(db, prefix + name);
  }
  await applyMigrationsAfter(upkeep, layout, schema);
  await noteRewrite(upkeep);
  await drop(db, `${prefix}decided_${schema}`);
}

export class Staging {
  readonly #prefix = `restoring_${randomBytes(4).toString("hex")}_`;
  readonly #created = new Set<string>();

  constructor(
    private readonly db: Database,
    private readonly tables: readonly Table[],
  ) {}

  /** Columns that came after the backup was taken get their defaults, as they do in a migration. */
  async load({ table: name, columns, text }: Batch): Promise<void> {
    const table = this.tables.find((known) => known.name === name);
    const stranger = columns.find((column) => !table?.columns.some((known) => known.name === column));
    if (!table || stranger !== undefined)
      throw new InputError(`The backup holds ${name}.${stranger}, which this Turnscope does not know.`);
    await this.#create(name, table);
    await this.db.upkeep.insertText(
      sql`INSERT INTO ${identifier(this.#prefix + name)} (${columns.map(identifier)})
          SETTINGS max_partitions_per_insert_block = 0 FORMAT JSONCompactEachRow`,
      text,
    );
  }

  async commit(schema: number, replace: boolean): Promise<void> {
    for (const table of this.tables) await this.#create(table.name, table);
    // A running receiver goes on hashing with the secret that it has, and a session that was ended stays so.
    await this.db.upkeep.command(sql`INSERT INTO ${identifier(`${this.#prefix}preferences`)}
      SELECT * FROM preferences FINAL WHERE topic IN (${[LOOKUP_SECRET_TOPIC, SIGN_OUT_TOPIC]})`);
    const [model] = this.tables;
    if (model) await this.#create(`decided_${schema}`, model);
    await attachStaged(this.db, this.#prefix, schema, replace);
  }

  async #create(name: string, model: Table): Promise<void> {
    if (this.#created.has(name)) return;
    for (const statement of this.db.layout.createLike(this.#prefix + name, model))
      await this.db.upkeep.command(statement);
    this.#created.add(name);
  }
}
