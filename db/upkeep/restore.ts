// A backup is loaded into tables of its own, which join the real ones only once all of it has arrived and is sound.
// Then a table is made that marks the decision, and each loaded table goes as it is done. So a process that dies at any
// point leaves either the old data or a restore that the next one can finish.
import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { codeOf, InputError } from "../../lib/base/errors";
import { StorageError } from "../clickhouse/connections";
import { identifier } from "../clickhouse/layout";
import type { Database } from "../clickhouse/pools";
import { hasRows } from "../clickhouse/rows";
import { raw, sql, type Sql } from "../clickhouse/sql";
import { applyMigrationsAfter, TABLE_NAMES } from "../migrations/migrate";
import { TURN_TABLES } from "../turns/sample";
import { SIGN_OUT_TOPIC } from "../settings/sign-outs";
import { LOOKUP_SECRET_TOPIC } from "../spans/lookup-secrets";
import { noteRewrite } from "./backup";
import type { Batch } from "./backup-format";
import { tablesOf, type Table } from "./tables";

const STAGING_NAME = /^(restoring_[0-9a-f]{8}_)(.*?)(?:_local)?$/;
/** With the backup's schema, and how many processes have tried before. */
const DECIDED = /^decided_(\d+)_(\d+)$/;
/** On a server, the process that is carrying a decision out writes to its table this often. */
const HEARTBEAT_MS = 2000;
const DEAD_AFTER_SECONDS = 30;
const TABLE_ALREADY_EXISTS = "57";

/** Even with no data of its own, a server can have rows in these that would hide restored ones. */
const ALWAYS_EMPTIED = [...TURN_TABLES, "rollups", "rollup_slices", "checkpoints", "rederivations", "expired_traces"];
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

interface Decision {
  prefix: string;
  schema: number;
  attempt: number;
}

const tableOf = ({ prefix, schema, attempt }: Decision): string => `${prefix}decided_${schema}_${attempt}`;

/** Only one process can create the table, which makes it the one that carries the decision out. */
async function claim(db: Database, decision: Decision): Promise<void> {
  for (const model of (await tablesOf(db)).filter(({ name }) => name === "spans"))
    for (const statement of db.layout.createLike(tableOf(decision), model)) await db.upkeep.command(statement);
}

async function latestDecision(db: Database): Promise<(Decision & Pick<Staged, "ageSeconds">) | undefined> {
  const decisions = (await listStaged(db)).flatMap(({ prefix, name, ageSeconds }) => {
    const [, schema, attempt] = DECIDED.exec(name) ?? [];
    return schema ? [{ prefix, schema: Number(schema), attempt: Number(attempt), ageSeconds }] : [];
  });
  return decisions.sort((a, b) => b.attempt - a.attempt)[0];
}

const hasHeartbeat = ({ upkeep, layout }: Database, decision: Decision): Promise<boolean> =>
  hasRows(
    upkeep,
    sql`${layout.liveParts()} WHERE database = ${layout.database} AND table = ${layout.localName(tableOf(decision))}
      AND modification_time > now() - ${DEAD_AFTER_SECONDS}`,
  );

/** Returns whether there was one. It must run before anything reads the data. */
export async function finishInterruptedRestore(db: Database): Promise<boolean> {
  for (let last = await latestDecision(db); last; last = await latestDecision(db)) {
    if (db.isShared && (last.ageSeconds < DEAD_AFTER_SECONDS || (await hasHeartbeat(db, last)))) {
      await sleep(1000);
      continue;
    }
    const decision = { ...last, attempt: last.attempt + 1 };
    try {
      await claim(db, decision);
    } catch (error) {
      if (error instanceof StorageError && codeOf(error.cause) === TABLE_ALREADY_EXISTS) continue;
      throw error;
    }
    // The table that was being done may be half attached, so each that is left is emptied first.
    await carryOut(db, decision, true);
    return true;
  }
  return false;
}

/** Also those that an interrupted restore left. */
export async function dropStagingTables(db: Database): Promise<void> {
  await finishInterruptedRestore(db);
  for (const { prefix, name } of await listStaged(db)) await drop(db, prefix + name);
}

async function carryOut(db: Database, decision: Decision, replace: boolean): Promise<void> {
  const beat = sql`INSERT INTO ${identifier(tableOf(decision))} (received) SELECT now64(3)`;
  const heartbeat = db.isShared
    ? setInterval(() => void db.ingest.command(beat).catch(() => undefined), HEARTBEAT_MS)
    : undefined;
  try {
    await attachStaged(db, decision, replace);
  } finally {
    clearInterval(heartbeat);
  }
  for (let attempt = 0; attempt <= decision.attempt; attempt++) await drop(db, tableOf({ ...decision, attempt }));
}

/** Links the loaded parts into the real tables, which copies nothing. */
async function attachStaged(db: Database, { prefix, schema }: Decision, replace: boolean): Promise<void> {
  const { upkeep, layout } = db;
  const staged = new Set((await listStaged(db)).flatMap((table) => (table.prefix === prefix ? [table.name] : [])));
  // A rollup of the data that was here may be under way, and must not pass for up to date.
  await upkeep.command(sql`INSERT INTO rollup_changes (at_ms, until_ms) SELECT at_ms, ${Date.now() + ROLLUP_MS}
    FROM rollup_changes SETTINGS max_partitions_per_insert_block = 0`);
  // What is derived goes in last, so that a builder in another process cannot get ahead of its spans.
  const rankOf = (name: string): number => ["expired_traces", "turns", "known_traces", "spans"].indexOf(name);
  for (const name of TABLE_NAMES.filter((table) => staged.has(table)).sort((a, b) => rankOf(b) - rankOf(a))) {
    if ((replace && name !== "rollup_changes") || ALWAYS_EMPTIED.includes(name))
      await upkeep.command(sql`TRUNCATE TABLE ${layout.everywhere(name)} SETTINGS max_table_size_to_drop = 0`);
    await upkeep.command(
      sql`ALTER TABLE ${layout.everywhere(name)} ATTACH PARTITION ALL FROM ${layout.local(prefix + name)}`,
    );
    await drop(db, prefix + name);
  }
  await applyMigrationsAfter(upkeep, layout, schema);
  await noteRewrite(upkeep);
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
    const decision = { prefix: this.#prefix, schema, attempt: 0 };
    await claim(this.db, decision);
    await carryOut(this.db, decision, replace);
  }

  async #create(name: string, model: Table): Promise<void> {
    if (this.#created.has(name)) return;
    for (const statement of this.db.layout.createLike(this.#prefix + name, model))
      await this.db.upkeep.command(statement);
    this.#created.add(name);
  }
}
