import { InputError, messageOf } from "../../lib/base/errors";
import { migrate, refuseNewerDirectory, stampDirectory } from "../migrations/migrate";
import { protectOldParts } from "../upkeep/mutations";
import { dropStagingTables, finishInterruptedRestore } from "../upkeep/restore";
import { Connections, storageError, StorageError, type Backend } from "./connections";
import { openEmbedded, READERS } from "./embedded";
import { brokenMergeCheck } from "./engine-files";
import { Layout } from "./layout";
import type { Database } from "./pools";
import { openServer, type ServerLocation } from "./remote";

export type Location = { directory: string } | ServerLocation;

const CORRUPTED_DATA = "246";
const CHECK_MERGES_EVERY_MS = 5000;
const REOPEN_AT_MOST_EVERY_MS = 10_000;

/** Connects, and brings the schema up to date. */
export async function openDatabase(location: Location, warn?: (message: string) => void): Promise<Database> {
  let db: Database | undefined;
  try {
    if ("url" in location) {
      const { backend, layout } = await openServer(location);
      db = databaseOn(backend, layout, true, warn);
    } else {
      await refuseNewerDirectory(location.directory);
      db = databaseOn(await openEmbedded(location.directory), new Layout(), false, warn);
    }
    const beforeChanges = "directory" in location ? () => stampDirectory(location.directory) : undefined;
    await migrate(db.upkeep, db.layout, beforeChanges);
    if (await finishInterruptedRestore(db)) warn?.("A restore had been cut off in its last step, and is now finished.");
    // Another process may still be loading its tables.
    if (!db.isShared) await dropStagingTables(db);
    await protectOldParts(db);
    return db;
  } catch (error) {
    await db?.close();
    if (!(error instanceof StorageError)) throw error;
    // The URL may hold a password, so only its host is named.
    throw new InputError(
      `Cannot use ClickHouse at ${"url" in location ? new URL(location.url).host : location.directory}: ${messageOf(error)}`,
    );
  }
}

function databaseOn(backend: Backend, layout: Layout, isShared: boolean, warn?: (message: string) => void): Database {
  const onError = (code: string | null): void => {
    if (code === CORRUPTED_DATA && !isShared) reopenSoon();
  };
  const probe = new Connections(backend, { timeoutMs: 5000 });
  const pools = {
    ingest: new Connections(backend, { onError }),
    // One step reads while the one before is being written.
    build: new Connections(backend, { onError, size: 2 }),
    read: new Connections(backend, { onError, size: READERS, probe }),
    alerts: new Connections(backend, { onError, size: 3 }),
    upkeep: new Connections(backend, { onError, timeoutMs: 1_800_000 }),
  };
  const all = [...Object.values(pools), probe];

  let isClosed = false;
  let reopened = Promise.resolve();
  let reopenedAtMs = -Infinity;
  let nextReopen: NodeJS.Timeout | undefined;
  // On a full disk a merge can commit empty files. Opening sets such a part aside and takes its sources back.
  const reopen = async (): Promise<void> => {
    warn?.("A part of the data is damaged, as a full disk can cause. Opening it again to recover.");
    const resumers = await Promise.all(all.map((pool) => pool.suspend()));
    await backend.close().catch((error: unknown) => warn?.(`Closing it failed: ${messageOf(error)}`));
    [reopenedAtMs, nextReopen] = [Date.now(), undefined];
    for (const resume of resumers) resume();
  };
  function reopenSoon(): void {
    const waitMs = Math.max(reopenedAtMs + REOPEN_AT_MOST_EVERY_MS - Date.now(), 0);
    if (!isClosed) nextReopen ??= setTimeout(() => void (reopened = reopen()), waitMs);
  }
  const hasBrokenMerge = brokenMergeCheck(probe);
  const checkMerges = async (): Promise<void> => {
    if (await hasBrokenMerge().catch(() => false)) reopenSoon();
  };
  const watch = isShared ? undefined : setInterval(() => void checkMerges(), CHECK_MERGES_EVERY_MS).unref();

  return {
    ...pools,
    layout,
    isShared,
    async *stream(query) {
      try {
        if (isClosed) throw new Error("Storage is closed");
        yield* backend.stream(query);
      } catch (error) {
        throw storageError(error);
      }
    },
    async close() {
      isClosed = true;
      clearInterval(watch);
      clearTimeout(nextReopen);
      await reopened;
      await Promise.all(all.map((pool) => pool.close()));
      await backend.close();
    },
  };
}
