// Changing stored rows in place, which normal running never does.
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { InputError } from "../../lib/base/errors";
import { identifier } from "../clickhouse/layout";
import type { Database } from "../clickhouse/pools";
import { raw, sql, type Sql } from "../clickhouse/sql";
import { tablesOf } from "./tables";

const POLL_MS = 200;
const SPARE_BYTES = 64 * 1024 * 1024;
/** As in the migrations: a merge's sources must outlive the discovery that a full disk broke it. */
const OLD_PARTS_LIFETIME = "old_parts_lifetime = 480";
/** A server would answer at once, and a cluster would give up after three minutes. */
const UNTIL_DONE = raw("mutations_sync = 2, distributed_ddl_task_timeout = 1700");

export interface Change {
  table: string;
  where: Sql;
  /** Assignments. Without any, the rows are deleted. */
  set?: Sql[];
}

const countRow = z.object({ found: z.number() });

export const countOfRows = async ({ upkeep }: Database, { table, where }: Change): Promise<number> =>
  (await upkeep.one(countRow, sql`SELECT count() AS found FROM ${identifier(table)} WHERE ${where}`)).found;

/** A mutation on a full disk hangs, so embedded ClickHouse must have room for a copy of each part that changes. */
export async function checkRoomFor(db: Database, changes: readonly Change[]): Promise<void> {
  if (db.isShared) return;
  let needed = SPARE_BYTES;
  for (const { table, where } of changes) {
    const query = sql`SELECT sum(bytes_on_disk) AS found FROM system.parts WHERE database = currentDatabase()
      AND table = ${table} AND name IN (SELECT DISTINCT _part FROM ${identifier(table)} WHERE ${where})`;
    // ClickHouse reserves twice a part's size before it starts.
    needed += 2 * (await db.upkeep.one(countRow, query)).found;
  }
  const { found: free } = await db.upkeep.one(countRow, sql`SELECT min(unreserved_space) AS found FROM system.disks`);
  if (free >= needed) return;
  const megabytes = (bytes: number): string => `${Math.ceil(bytes / 2 ** 20)} MiB`;
  throw new InputError(`This needs ${megabytes(needed)} of free disk, and there is ${megabytes(free)}.`);
}

/** A replica that is down would keep what is removed, and hold up each statement for minutes before failing it. */
export async function requireEveryReplica({ upkeep, layout }: Database): Promise<void> {
  if (!layout.cluster) return;
  const { down } = await upkeep.one(
    z.object({ down: z.number() }),
    sql`SELECT max(replicas) - count() AS down FROM (
      SELECT shardCount() AS replicas FROM ${layout.system("one")} SETTINGS skip_unavailable_shards = 1)`,
  );
  if (down > 0) throw new InputError(`This needs every replica, and ${down} did not answer. Nothing was changed.`);
}

/** Resolves once the change is made on every replica. */
export async function mutate(db: Database, change: Change): Promise<void> {
  const { upkeep, layout } = db;
  const { table, where, set } = change;
  if ((await countOfRows(db, change)) === 0) return;
  await checkRoomFor(db, [change]);
  const action = set ? sql`UPDATE ${set}` : raw("DELETE");
  try {
    await upkeep.command(sql`ALTER TABLE ${layout.everywhere(table)} ${action} WHERE ${where} SETTINGS ${UNTIL_DONE}`);
  } finally {
    // A failing mutation would be tried for ever, and a finished one leaves a record that names what it removed.
    await upkeep.command(
      layout.killMutations(sql`database = ${layout.database} AND table = ${layout.localName(table)}
        AND (is_done OR latest_fail_reason != '')`),
    );
  }
}

/** Removes from the disk the parts that merges and mutations have replaced so far. */
export async function purgeOldParts(db: Database, tables: readonly string[]): Promise<void> {
  const { upkeep, layout } = db;
  // Asking for _state also lists the parts whose files are being deleted. Only the local table has it.
  const state = raw(layout.cluster ? "" : ", _state");
  const oldParts = (): Promise<{ table: string; path: string }[]> =>
    upkeep.rows(
      z.object({ table: z.string(), path: z.string() }),
      sql`SELECT table, path${state} FROM ${layout.system("parts")} WHERE database = ${layout.database} AND NOT active
          AND table IN (${tables.map((table) => layout.localName(table))})`,
    );
  const before = await oldParts();
  const paths = new Set(before.map(({ path }) => path));
  try {
    for (const table of tables.filter((name) => before.some((part) => part.table === layout.localName(name))))
      await upkeep.command(sql`ALTER TABLE ${layout.everywhere(table)} MODIFY SETTING old_parts_lifetime = 0`);
    while ((await oldParts()).some(({ path }) => paths.has(path))) await sleep(POLL_MS);
  } finally {
    await protectOldParts(db);
  }
}

/** Also run at start, in case a process died in the middle of a purge. */
export async function protectOldParts(db: Database): Promise<void> {
  for (const { name, definition } of await tablesOf(db)) {
    if (!/\bold_parts_lifetime = 0\b/.test(definition)) continue;
    await db.upkeep.command(sql`ALTER TABLE ${db.layout.everywhere(name)} MODIFY SETTING ${raw(OLD_PARTS_LIFETIME)}`);
  }
}
