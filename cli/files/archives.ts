import { buffer } from "node:stream/consumers";
import { crc32, gunzipSync } from "node:zlib";
import { fromBufferPromise, type Entry, type ZipFile } from "yauzl";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { stated } from "../../lib/limits";
import { fileError } from "./file-error";

const MOST_BYTES = 2 ** 31;
const MOST_ZIP_ENTRIES = 50_000;
const TOO_LARGE = "over 2 GB once unzipped; split it into smaller files";
/** Dot files, and the copies of their metadata that macOS adds. */
const HIDDEN = /(^|\/)(\.(?!\.?\/)|__MACOSX\/)/;
const OTHER_ARCHIVES: Record<string, string> = { "28b52ffd": "zstd", fd377a58: "xz", "377abcaf": "7z" };

export const isZip = (bytes: Buffer): boolean => /^504b(0304|0506)/.test(bytes.toString("hex", 0, 4));

/** Undoes gzip. Anything else that is not compressed is returned as it is. */
export function unzipped(bytes: Buffer, mostBytes = MOST_BYTES): Buffer {
  const magic = bytes.toString("hex", 0, 4);
  if (magic in OTHER_ARCHIVES) throw new InputError(`this is a ${OTHER_ARCHIVES[magic]} file; unpack it first`);
  if (!magic.startsWith("1f8b")) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: Math.max(mostBytes, 1) });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw new InputError(TOO_LARGE);
    if (!codeOf(error)?.startsWith("Z_")) throw error;
    throw new InputError(`broken gzip within its ${bytes.length} bytes: ${messageOf(error)}`);
  }
}

/** The files in a zip, one at a time and in memory only. */
export async function* readZip(zipPath: string, archive: Buffer): AsyncGenerator<{ path: string; bytes: Buffer }> {
  let path = zipPath;
  try {
    // Nothing is written to disk, so a name such as ../a.json is as good as any.
    const zip = await fromBufferPromise(archive, { decodeStrings: false });
    let bytesLeft = MOST_BYTES;
    for (const entry of await listEntries(zip)) {
      path = `${zipPath}/${nameOf(entry)}`;
      if (entry.isEncrypted()) throw new InputError("it needs a password; unpack it first");
      const stored = await buffer(await zip.openReadStreamPromise(entry));
      if (crc32(stored) !== entry.crc32) throw new InputError("broken zip: its checksum is wrong");
      if (isZip(stored)) throw new InputError("this is a zip within a zip; unpack the outer one first");
      const bytes = unzipped(stored, bytesLeft);
      if ((bytesLeft -= bytes.length) < 0) throw new InputError(TOO_LARGE);
      yield { path, bytes };
    }
  } catch (error) {
    throw fileError(path, error instanceof InputError ? error : `broken zip: ${messageOf(error)}`);
  }
}

const nameOf = (entry: Entry): string => entry.fileNameRaw.toString().replaceAll("\\", "/");

/** The stated sizes are enough to refuse by: an entry that turns out longer is an error. */
async function listEntries(zip: ZipFile): Promise<Entry[]> {
  if (zip.entryCount > MOST_ZIP_ENTRIES)
    throw new InputError(`over ${stated(MOST_ZIP_ENTRIES)} files in one zip; unpack it, and give the folder`);
  const entries: Entry[] = [];
  let total = 0;
  for await (const entry of zip.eachEntry()) {
    if (nameOf(entry).endsWith("/") || HIDDEN.test(nameOf(entry))) continue;
    if ((total += entry.uncompressedSize) > MOST_BYTES) throw new InputError(TOO_LARGE);
    entries.push(entry);
  }
  if (entries.length === 0) throw new InputError("there are no files in this zip");
  return entries;
}
