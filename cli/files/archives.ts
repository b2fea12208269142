import { pipeline, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { crc32, createGunzip } from "node:zlib";
import { fromBufferPromise, type Entry, type ZipFile } from "yauzl";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { fileError } from "../../lib/base/file-error";
import { stated } from "../../lib/limits";

const MOST_BYTES = 2 ** 31;
const MOST_ZIP_ENTRIES = 50_000;
const TOO_LARGE = "over 2 GB once unzipped; split it into smaller files";
/** Dot files, and the copies of their metadata that macOS adds. */
const HIDDEN = /(^|\/)(\.(?!\.?\/)|__MACOSX\/)/;
const OTHER_ARCHIVES: Record<string, string> = { "28b52ffd": "zstd", fd377a58: "xz", "377abcaf": "7z" };

export const isZip = (bytes: Buffer): boolean => /^504b(0304|0506)/.test(bytes.toString("hex", 0, 4));

/** The first chunk of a stream, and the whole of it. */
export async function peek(stream: AsyncIterable<Buffer>): Promise<[first: Buffer, whole: Readable]> {
  const chunks = stream[Symbol.asyncIterator]();
  const first = await chunks.next();
  async function* whole(): AsyncGenerator<Buffer> {
    if (!first.done) yield first.value;
    yield* { [Symbol.asyncIterator]: () => chunks };
  }
  return [first.done ? Buffer.alloc(0) : first.value, Readable.from(whole())];
}

/** Undoes gzip. Anything else that is not compressed passes as it is. */
export async function* unzipping(
  stream: AsyncIterable<Buffer>,
  budget = { bytes: MOST_BYTES },
): AsyncGenerator<Buffer> {
  const [first, whole] = await peek(stream);
  const magic = first.toString("hex", 0, 4);
  if (magic in OTHER_ARCHIVES) throw new InputError(`this is a ${OTHER_ARCHIVES[magic]} file; unpack it first`);
  if (!magic.startsWith("1f8b")) return void (yield* whole as AsyncIterable<Buffer>);
  const gunzip = createGunzip({ chunkSize: 2 ** 18 });
  try {
    for await (const chunk of pipeline(whole, gunzip, () => undefined) as AsyncIterable<Buffer>) {
      if ((budget.bytes -= chunk.length) < 0) throw new InputError(TOO_LARGE);
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_")
      ? new InputError(`broken gzip near byte ${gunzip.bytesWritten}: ${messageOf(error)}`)
      : error;
  }
}

/** The files in a zip, one at a time and in memory only. */
export async function* readZip(
  zipPath: string,
  archive: Buffer,
): AsyncGenerator<{ path: string; chunks: AsyncGenerator<Buffer> }> {
  let path = zipPath;
  try {
    // Nothing is written to disk, so a name such as ../a.json is as good as any.
    const zip = await fromBufferPromise(archive, { decodeStrings: false });
    const budget = { bytes: MOST_BYTES };
    for (const entry of await listEntries(zip)) {
      path = `${zipPath}/${nameOf(entry)}`;
      if (entry.isEncrypted()) throw new InputError("it needs a password; unpack it first");
      const stored = await buffer(await zip.openReadStreamPromise(entry));
      if (crc32(stored) !== entry.crc32) throw new InputError("broken zip: its checksum is wrong");
      if (isZip(stored)) throw new InputError("this is a zip within a zip; unpack the outer one first");
      yield { path, chunks: unzipping(Readable.from([stored]), budget) };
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
