import { randomBytes } from "node:crypto";
import { createWriteStream } from "node:fs";
import { rename, rm, stat } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { checkBackup, isBackup } from "../../db/backup-format";
import { ROUTES } from "../../lib/api/routes";
import { InputError, messageOf } from "../../lib/errors";
import { bytesOf, describeBackup } from "../backup-file";
import { isRunningServer, withStorage, type Place } from "../data-place";
import { fileError } from "../file-error";
import { stopSignal } from "../foreground";
import { fetchFromServer, refusalBy } from "../server-client";
import { createProgress } from "../terminal";

export async function backup(file: string, place: Place): Promise<void> {
  await refuseToOverwrite(file);
  // The file takes its name only once it has been read back, so a failure never costs the backup before.
  const partial = `${file}.${randomBytes(4).toString("hex")}.partial`;
  const signal = stopSignal();
  const save = (content: AsyncIterable<string | Uint8Array>): Promise<void> =>
    pipeline(withProgress(content), createGzip(), createWriteStream(partial, { mode: 0o600, flush: true }), { signal });
  try {
    if (isRunningServer(place)) await save(await download(place.url));
    else await withStorage(place, (_db, steward) => save(steward.backup()));
    const contents = await checkBackup(bytesOf(partial));
    await rename(partial, file);
    console.log(`Saved ${describeBackup(contents)} to ${file}.`);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    if (error instanceof InputError) throw error;
    const isOfFile = error instanceof Error && "syscall" in error;
    throw isOfFile
      ? fileError(file, error)
      : new InputError(`The backup broke off (${messageOf(error)}), and was not saved.`);
  }
}

async function refuseToOverwrite(file: string): Promise<void> {
  const existing = await stat(file).catch(() => null);
  if (!existing || (existing.isFile() && (existing.size === 0 || (await isBackup(bytesOf(file)))))) return;
  throw new InputError(`${file} exists and is not a Turnscope backup. Choose another name.`);
}

async function download(url: string): Promise<AsyncIterable<Uint8Array>> {
  const response = await fetchFromServer(url, ROUTES.backup.path);
  const isBackupReply = response.ok && response.headers.get("content-type")?.startsWith(ROUTES.backup.mediaType);
  if (!isBackupReply || !response.body) throw refusalBy(url, response.status, await response.json().catch(() => null));
  return response.body;
}

async function* withProgress<Piece extends string | Uint8Array>(content: AsyncIterable<Piece>): AsyncIterable<Piece> {
  const progress = createProgress();
  let bytes = 0;
  for await (const piece of content) {
    if ((bytes += piece.length) > 2 ** 24) progress.update(`Read ${Math.round(bytes / 1e6)} MB so far`);
    yield piece;
  }
  progress.clear();
}
