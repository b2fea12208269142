// Where a data command works: inside a running Turnscope, or on the storage itself.
import { resolve } from "node:path";
import { fixedAdmission } from "../collector/admission";
import { Steward } from "../collector/steward";
import { openDatabase } from "../db/database";
import { StorageError } from "../db/connections";
import type { Database } from "../db/pools";
import { holdsRealCalls } from "../db/simulated";
import { InputError } from "../lib/errors";
import { DEFAULT_SETTINGS } from "../lib/settings";
import { dataKindIn } from "./data-directory";
import { keepPrivate } from "./private-files";
import type { StorageOptions } from "./serve-options";
import { serverFrom } from "./storage-options";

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
  use: (db: Database, steward: Steward) => Promise<Result>,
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
    return await use(db, new Steward({ db, settings: DEFAULT_SETTINGS, isDemo, admission, builder: undefined }));
  } catch (error) {
    throw error instanceof StorageError ? new InputError(error.message) : error;
  } finally {
    await db.close();
  }
}
