import { createWriteStream } from "node:fs";
import { readdir, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGzip } from "node:zlib";
import { checkBackup, isBackup } from "../../db/upkeep/backup-format";
import { ROUTES } from "../../lib/api/routes";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { isRunningServer, withStorage, type Place } from "../client/data-place";
import { fetchFromServer, refusalBy } from "../client/server-client";
import { bytesOf, describeBackup } from "../files/backup-file";
import { stopSignal } from "../output/foreground";
import { createProgress } from "../output/terminal";

export async function backup(file: string, place: Place): Promise<void> {
  await refuseToOverwrite(file);
  await removeLeftovers(dirname(file));
  // The file takes its name only once it has been read back, so a failure never costs the backup before.
  const partial = `${file}.${process.pid.toString(16).padStart(8, "0")}.partial`;
  const signal = stopSignal();
  const save = (content: AsyncIterable<string | Uint8Array>): Promise<void> =>
    pipeline(withProgress(content), createGzip(), createWriteStream(partial, { mode: 0o600, flush: true }), { signal });
  try {
    if (isRunningServer(place)) await save(await download(place.url));
    else await withStorage(place, (_db, manager) => save(manager.backup()));
    const contents = await checkBackup(bytesOf(partial));
    await rename(partial, file);
    console.log(`Saved ${describeBackup(contents)} to ${file}.`);
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined);
    if (error instanceof InputError) throw error;
    const isOfFile = error instanceof Error && "syscall" in error;
    throw isOfFile
      ? fileError(file, error)
      : new InputError(`The backup was interrupted (${messageOf(error)}), and was not saved.`);
  }
}

/** A backup that is killed cannot remove its own unfinished file, whose name holds its process's id. */
async function removeLeftovers(folder: string): Promise<void> {
  for (const name of await readdir(folder).catch(() => [])) {
    const [, pid] = /\.([0-9a-f]{8})\.partial$/.exec(name) ?? [];
    const path = join(folder, name);
    if (pid && !isAnotherProcess(parseInt(pid, 16)) && (await isReplaceable(path)))
      await rm(path).catch(() => undefined);
  }
}

function isAnotherProcess(pid: number): boolean {
  try {
    // In a container, each run may get the same id.
    return pid !== process.pid && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** A file that is empty, or has only gzip's ten-byte header, may be a backup that had just begun. */
async function isReplaceable(file: string): Promise<boolean> {
  const existing = await stat(file).catch(() => null);
  const leastBytes = file.endsWith(".partial") ? 11 : 1;
  return !existing || (existing.isFile() && (existing.size < leastBytes || (await isBackup(bytesOf(file)))));
}

async function refuseToOverwrite(file: string): Promise<void> {
  if (await isReplaceable(file)) return;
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
