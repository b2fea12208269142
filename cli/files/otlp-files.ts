import { createReadStream } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { InputError } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { countOf } from "../../lib/base/wording";
import { EMPTY_FILE, requestsInStream } from "../../lib/otlp/file";
import { NotTracesError } from "../../lib/otlp/request";
import { usableIn } from "../../lib/otlp/usable";
import { REPORT_SPAN } from "../../lib/sources/platform-report";
import type { Span } from "../../lib/spans/span";
import { isZip, peek, readZip, unzipping } from "./archives";

export interface OtlpFile {
  path: string;
  /** A folder may hold other things too. A file that was named must hold traces. */
  foundInFolder: boolean;
}

export async function listFiles(paths: readonly string[]): Promise<OtlpFile[]> {
  const files: OtlpFile[] = [];
  const visited = new Set<string>();
  const add = async (path: string, foundInFolder: boolean): Promise<void> => {
    const entry = await stat(path);
    if (!entry.isDirectory()) {
      if (entry.isFile() || !foundInFolder) files.push({ path, foundInFolder });
      return;
    }
    const folder = await realpath(path);
    if (visited.has(folder)) return;
    visited.add(folder);
    const names = (await readdir(path)).filter((name) => !name.startsWith(".")).sort();
    for (const name of names) await add(join(path, name), true);
  };
  for (const path of paths) await add(path, false).catch((error: unknown) => Promise.reject(fileError(path, error)));
  if (files.length === 0) throw new InputError(`${paths.join(", ")}: there are no files here`);
  return files;
}

type Notify = (notice: string) => void;

/** The spans of a file, a request at a time. What is skipped or rejected goes to `notify`. `service` is for platforms' reports. */
export async function* readSpans(file: OtlpFile, notify: Notify, service?: string): AsyncGenerator<Span[]> {
  const named = (span: Span): Span =>
    service && span.name === REPORT_SPAN ? { ...span, resource: { ...span.resource, "service.name": service } } : span;
  for await (const spans of readAnyForm(file, notify)) yield spans.map(named);
}

async function* readAnyForm(file: OtlpFile, notify: Notify): AsyncGenerator<Span[]> {
  const { path } = file;
  const unreadable = (error: unknown): Promise<never> => Promise.reject(fileError(path, error));
  const [first, whole] = await peek(createReadStream(path, { highWaterMark: 2 ** 20 })).catch(unreadable);
  if (!isZip(first)) yield* decodeFile(file, unzipping(whole), notify);
  else
    for await (const entry of readZip(path, await buffer(whole).catch(unreadable)))
      yield* decodeFile({ path: entry.path, foundInFolder: true }, entry.chunks, notify);
}

async function* decodeFile(
  { path, foundInFolder }: OtlpFile,
  chunks: AsyncGenerator<Buffer>,
  notify: Notify,
): AsyncGenerator<Span[]> {
  const [rejected, trimmed]: [string[], string[]] = [[], []];
  try {
    for await (const decoded of requestsInStream(chunks)) {
      const request = usableIn(decoded, Date.now());
      if (request.notice) notify(`${path}: ${request.notice}`);
      for (const reason of request.trimmed ?? []) trimmed.push(reason);
      for (const reason of request.rejected) rejected.push(reason);
      yield request.spans;
    }
  } catch (error) {
    if (!(error instanceof InputError)) throw fileError(path, error);
    if (!(error instanceof NotTracesError)) throw new InputError(`${path}: ${error.message}`);
    // A file that is named as protobuf and is not is damaged, and skipping it would hide turns.
    const isDamaged = /\.(pb|binpb)(\.gz)?$/i.test(path) && error.message !== EMPTY_FILE;
    if (!foundInFolder || isDamaged) throw new InputError(`${path}: found ${error.message}`);
    notify(`Skipped ${path}: ${error.message}`);
  } finally {
    await chunks.return(null);
  }
  if (trimmed.length > 0) notify(`${path}: trimmed ${countOf(trimmed.length, "span")}. The first: ${trimmed[0]}`);
  if (rejected.length > 0)
    notify(`${path}: left out ${countOf(rejected.length, "invalid span")}. The first: ${rejected[0]}`);
}
