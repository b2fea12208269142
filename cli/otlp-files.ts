import { readdir, readFile, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { codeOf, InputError, messageOf } from "../lib/errors";
import { requestsInFile } from "../lib/otlp/file";
import { NotTracesError } from "../lib/otlp/request";
import { usableIn } from "../lib/otlp/usable";
import type { Span } from "../lib/span";
import { countOf } from "../lib/wording";
import { fileError } from "./file-error";

export interface OtlpFile {
  path: string;
  /** A folder may hold other things too. A file that was named must be OTLP. */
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

/** The spans of a file, a request at a time. What is skipped or rejected goes to `notify`. */
export async function* readSpans(
  { path, foundInFolder }: OtlpFile,
  notify: (notice: string) => void,
): AsyncGenerator<Span[]> {
  const bytes = await readFile(path).catch((error: unknown) => Promise.reject(fileError(path, error)));
  const [rejected, trimmed]: [string[], string[]] = [[], []];
  try {
    for (const decoded of requestsInFile(unzipped(bytes))) {
      const request = usableIn(decoded, Date.now());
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

const OTHER_ARCHIVES: Record<string, string> = { "28b52ffd": "zstd", "504b0304": "zip" };

export function unzipped(bytes: Buffer): Buffer {
  const magic = bytes.toString("hex", 0, 4);
  if (magic in OTHER_ARCHIVES) throw new InputError(`this is a ${OTHER_ARCHIVES[magic]} file; unpack it first`);
  if (!magic.startsWith("1f8b")) return bytes;
  try {
    return gunzipSync(bytes);
  } catch (error) {
    if (!codeOf(error)?.startsWith("Z_")) throw error;
    throw new InputError(`broken gzip within its ${bytes.length} bytes: ${messageOf(error)}`);
  }
}
