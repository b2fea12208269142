import { stat } from "node:fs/promises";
import { ROUTES } from "../../lib/api/routes";
import { claimDirectory, dataKindIn } from "../../runtime/data-directory";
import { asJson, isRunningServer, withStorage, type Place } from "../client/data-place";
import { askServer, postToServer } from "../client/server-client";
import { bytesOf, checkBackupFile, describeBackup } from "../files/backup-file";
import { createProgress } from "../output/terminal";

export async function restore(file: string, place: Place, replace: boolean): Promise<void> {
  const contents = await checkBackupFile(file);
  if (place.dataDir && (await dataKindIn(place.dataDir)) === null)
    await claimDirectory(place.dataDir, contents.heading.holds === "simulated" ? "simulated" : "real");
  if (isRunningServer(place)) await upload(withProgress(file), place.url, replace);
  else await withStorage({ ...place, mayBeNew: true }, (_db, manager) => manager.restore(withProgress(file), replace));
  console.log(`Restored ${describeBackup(contents)}, as of ${contents.heading.at}.`);
}

async function* withProgress(file: string): AsyncIterable<Buffer> {
  const progress = createProgress();
  const { size } = await stat(file);
  let done = 0;
  for await (const piece of bytesOf(file)) {
    yield piece;
    if ((done += piece.length) < size) progress.update(`Loaded ${Math.floor((100 * done) / size)}%`);
  }
  progress.clear();
}

async function upload(pieces: AsyncIterable<Buffer>, url: string, replace: boolean): Promise<void> {
  const { beginRestore: begin, sendRestorePiece: send, finishRestore: finish } = ROUTES;
  const { id } = await postToServer(url, begin.path, begin.reply, asJson({ replace }));
  let offset = 0;
  for await (const piece of pieces) {
    const request = { ...asJson({ offset, bytes: piece.toString("base64") }), method: send.method };
    offset = (await askServer(url, send.path.replace(":id", id), send.reply, request)).received;
  }
  while ((await postToServer(url, finish.path.replace(":id", id), finish.reply)).rows === null);
}
