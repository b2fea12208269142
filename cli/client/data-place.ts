// Where a data command works: inside a running Turnscope, or on the storage itself.
import { resolve } from "node:path";
import { fixedAdmission } from "../../collector/receive/admission";
import { DataManager } from "../../collector/upkeep/data-manager";
import { StorageError } from "../../db/clickhouse/connections";
import { openDatabase } from "../../db/clickhouse/database";
import type { Database } from "../../db/clickhouse/pools";
import { holdsRealCalls } from "../../db/upkeep/simulated";
import { InputError } from "../../lib/base/errors";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { dataKindIn } from "../../runtime/data-directory";
import { keepPrivate } from "../../runtime/private-files";
import type { StorageOptions } from "../../runtime/serve-options";
import { serverFrom } from "../options/storage-options";

export interface Place extends StorageOptions {
  url: string;
  config?: string;
  mayBeNew?: boolean;
}

export const isRunningServer = ({ dataDir, clickhouseUrl }: Place): boolean => !dataDir && !clickhouseUrl;

export const asJson = (body: unknown): RequestInit => ({
  headers: { "content-type": "application/json" },
  body: JSON.stringify(body),
});

export async function withStorage<Result>(
  place: Place,
  use: (db: Database, manager: DataManager) => Promise<Result>,
): Promise<Result> {
  const server = serverFrom(place);
  const directory = resolve(place.dataDir ?? ".");
  const holds = server ? "real" : await dataKindIn(directory);
  if (holds === null) throw new InputError(`${place.dataDir} is not a Turnscope data directory.`);
  if (!server) await keepPrivate(directory);
  const db = await openDatabase(server ? { ...server, mustExist: !place.mayBeNew } : { directory });
  try {
    const isDemo = holds === "simulated";
    const admission = fixedAdmission(isDemo || (!server && !(await holdsRealCalls(db.read))));
    return await use(db, new DataManager({ db, settings: DEFAULT_SETTINGS, isDemo, admission, builder: undefined }));
  } catch (error) {
    throw error instanceof StorageError ? new InputError(error.message) : error;
  } finally {
    await db.close();
  }
}
