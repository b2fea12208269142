import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, it } from "vitest";
import { InputError } from "../../lib/base/errors";
import { damagedBytes, fuzzing } from "../../testing/mutations";
import { checkBackup } from "./backup-format";

const lines = `{"turnscope":"backup","format":1,"schema":1,"at":"2026-12-01T09:00:00Z","holds":"real"}
{"table":"turns","columns":["a","b"]}
[1,"é"]
[2,"b"]
`;
const plain = Buffer.from(`${lines}{"sha256":"${createHash("sha256").update(lines).digest("hex")}"}\n`);

async function rowsIn(bytes, size) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  );
  let rows = "";
  await checkBackup(Readable.from(chunks), async (piece) => void (rows += piece.text ?? ""));
  return rows;
}

it.each([
  ["plain", plain],
  ["gzipped", gzipSync(plain)],
])("a damaged %s backup gives its true rows or an input error", async (_name, whole) => {
  const rows = '[1,"é"]\n[2,"b"]\n';
  expect(await rowsIn(whole, 3)).toBe(rows);
  const property = fc.asyncProperty(damagedBytes(whole), fc.constantFrom(17, 64, 4096), async (bytes, size) => {
    const result = await rowsIn(bytes, size).catch((error) => error);
    if (result !== rows) expect(result).toBeInstanceOf(InputError);
  });
  await fc.assert(property, fuzzing(200));
});
