import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../../lib/base/errors";
import { countOf } from "../../lib/base/wording";
import { requestsInFile } from "../../lib/otlp/file";
import { NotTracesError } from "../../lib/otlp/request";
import { usableIn } from "../../lib/otlp/usable";
import type { Span } from "../../lib/spans/span";
import { isZip, readZip, unzipped } from "./archives";
import { fileError } from "./file-error";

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

/** The spans of a file, a request at a time. What is skipped or rejected goes to `notify`. */
export async function* readSpans(file: OtlpFile, notify: Notify): AsyncGenerator<Span[]> {
  const { path } = file;
  const bytes = await readFile(path).catch((error: unknown) => Promise.reject(fileError(path, error)));
  if (!isZip(bytes)) yield* decodeFile(file, bytes, notify);
  else
    for await (const entry of readZip(path, bytes))
      yield* decodeFile({ path: entry.path, foundInFolder: true }, entry.bytes, notify);
}

function* decodeFile({ path, foundInFolder }: OtlpFile, bytes: Buffer, notify: Notify): Generator<Span[]> {
  const [rejected, trimmed]: [string[], string[]] = [[], []];
  try {
    for (const decoded of requestsInFile(unzipped(bytes))) {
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
    const isDamaged = /\.(pb|binpb)(\.gz)?$/i.test(path) && bytes.length > 0;
    if (!foundInFolder || isDamaged) throw new InputError(`${path}: found ${error.message}`);
    notify(`Skipped ${path}: ${error.message}`);
  }
  if (trimmed.length > 0) notify(`${path}: trimmed ${countOf(trimmed.length, "span")}. The first: ${trimmed[0]}`);
  if (rejected.length > 0)
    notify(`${path}: left out ${countOf(rejected.length, "invalid span")}. The first: ${rejected[0]}`);
}
