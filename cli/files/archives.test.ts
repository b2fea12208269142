import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { zipSync } from "fflate";
import { afterEach, expect, it } from "vitest";
import { cleanUp, scratchFile } from "../../testing/command";
import { exportFiles, spansOf } from "../../testing/fixtures";
import { unzipping } from "./archives";
import { readSpans } from "./otlp-files";

afterEach(cleanUp);

async function read(zip) {
  const [spans, notices] = [[], []];
  const file = { path: scratchFile("calls.zip", zip), foundInFolder: false };
  for await (const batch of readSpans(file, (notice) => notices.push(notice))) spans.push(...batch);
  return { spans, notices };
}

const text = Buffer.from("Calls from Tuesday");
const one = (options) => Buffer.from(zipSync({ "a.json": Buffer.from('{"resourceSpans":[]}') }, options));
const DIRECTORY_ENTRY = Buffer.from("504b0102", "hex");

/** Changes a field of the zip's directory. */
function patched(zip, offset, value) {
  zip.writeUInt32LE(value, zip.indexOf(DIRECTORY_ENTRY) + offset);
  return zip;
}

it("reads a zip like a folder", async () => {
  const files = exportFiles("pipecat/A").map((file, at) =>
    at % 2 ? [`../${basename(file)}`, readFileSync(file)] : [`run\\${basename(file)}.gz`, gzipSync(readFileSync(file))],
  );
  const others = { "run/": {}, "notes.txt": text, "__MACOSX/run/._001.pb": text, ".DS_Store": text };
  const { spans, notices } = await read(zipSync({ ...Object.fromEntries(files), ...others }));
  expect(spans).toEqual(spansOf("pipecat/A"));
  expect(notices).toEqual([expect.stringMatching(/Skipped .*calls.zip\/notes.txt/)]);
});

it.each([
  ["cut short", () => one().subarray(0, 60), /calls.zip: broken zip/],
  ["empty", () => zipSync({}), /no files in this zip/],
  ["damaged", () => patched(one(), 16, 1), /a.json: broken zip: its checksum/],
  ["locked", () => patched(one(), 8, 0x80001), /a.json: it needs a password/],
  ["too large", () => patched(one(), 24, 2 ** 31 + 1), /calls.zip: over 2 GB once unzipped/],
  ["larger than it says", () => patched(one(), 24, 5), /a.json: broken zip: too many bytes/],
  ["nested", () => zipSync({ "b.zip": one() }), /b.zip: this is a zip within a zip/],
  [
    "holding a broken file",
    () => zipSync({ "b.json": Buffer.from('{"resourceSpans":[,') }),
    /zip\/b.json: broken JSON/,
  ],
  [
    "too full",
    () => {
      const zip = one();
      zip.writeUInt16LE(50_001, zip.length - 12);
      return zip;
    },
    /over 50,000 files/,
  ],
])("refuses a zip that is %s", async (_name, zip, message) => {
  await expect(read(zip())).rejects.toThrow(message);
});

it("stops unpacking gzip at the limit", async () => {
  const chunks = unzipping(Readable.from([gzipSync(Buffer.alloc(1001))]), { bytes: 1000 });
  await expect(Readable.from(chunks).toArray()).rejects.toThrow("once unzipped");
});
