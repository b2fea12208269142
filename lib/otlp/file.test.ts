import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { exportFiles, fixture, spansOf } from "../../testing/fixtures";
import { requestsInFile, requestsInStream } from "./file";

const read = (content) => [...requestsInFile(Buffer.from(content))].flatMap((request) => request.spans);
async function readInPieces(content) {
  const [bytes, spans] = [Buffer.from(content), []];
  const chunks = Array.from({ length: Math.ceil(bytes.length / 1111) }, (_, at) =>
    bytes.subarray(at * 1111, (at + 1) * 1111),
  );
  for await (const request of requestsInStream(chunks.values(), 1111)) spans.push(...request.spans);
  return spans;
}
const indented = readFileSync(fixture("kit/conversation.otlp.json"), "utf8");
const line = JSON.stringify(JSON.parse(indented));
const utf16 = (text) => Buffer.from(text, "utf16le");

it.each([
  ["a UTF-8 byte-order mark", `\ufeff${indented}`, 1],
  ["Windows line ends", indented.replaceAll("\n", "\r\n"), 1],
  ["a blank first line", `\n${indented}`, 1],
  ["UTF-16 as PowerShell writes it", utf16(`\ufeff${indented}\r\n`), 1],
  ["big-endian UTF-16", utf16(`\ufeff${indented}`).swap16(), 1],
  ["JSON Lines with blank lines", `${line}\r\n\r\n${line}\r\n`, 2],
  ["files joined together, marks and all", `\ufeff${indented}\ufeff${indented}`, 2],
  [
    "a NaN as Python writes it",
    line.replace('"attributes":[', '"attributes":[{"key":"x","value":{"doubleValue":NaN}},'),
    1,
  ],
  ["a list of requests", `[${line},${line}]`, 2],
  ["metrics between the traces", `{"resourceMetrics":[]}\n${line}\n{"resourceLogs":[]}\n${line}`, 2],
])("reads %s, whole and in pieces", async (_name, content, copies) => {
  const want = Array(copies).fill(spansOf("kit")).flat();
  expect([read(content), await readInPieces(content)]).toEqual([want, want]);
});

it("reads protobuf requests that are joined, or each behind its length", async () => {
  const bodies = exportFiles("pipecat/A").map((file) => readFileSync(file));
  const framed = bodies.flatMap((body) => [Buffer.from(body.length.toString(16).padStart(8, "0"), "hex"), body]);
  expect(read(Buffer.concat(bodies))).toEqual(spansOf("pipecat/A"));
  expect(read(Buffer.concat(framed))).toEqual(spansOf("pipecat/A"));
  for (const parts of [bodies, framed]) expect(await readInPieces(Buffer.concat(parts))).toEqual(spansOf("pipecat/A"));
  const cut = Buffer.concat(bodies).subarray(0, -50);
  await expect(readInPieces(cut)).rejects.toThrow(`byte ${cut.length + 50 - bodies.at(-1).length} is cut short`);
  expect(() => read(Buffer.concat(framed).subarray(0, bodies[0].length + 50))).toThrow(
    `byte ${bodies[0].length + 4} is cut short`,
  );
});

it.each([
  ["a missing comma", '{\n  "resourceSpans": [\n    {} {}\n  ]\n}', "line 3, column 8: comma expected"],
  ["a trailing comma", '{"resourceSpans": [],}', /column 22: property name expected$/],
  ["a line that was cut short", `${line}\n${line.slice(0, 500)}`, /line 2, .*cut short/],
  ["a broken line in the middle", `${line}\n{"resourceSpans":[{"scope\n${line}`, "line 2"],
  ["a log line in the middle", `${line}\nstarting up\n${line}`, "line 2"],
  [
    "a list where an object belongs",
    `${line}\n{"resourceSpans":[{"scopeSpans":[{"spans":7}]}]}`,
    "line 2: resourceSpans[0].scopeSpans[0].spans",
  ],
  ["protobuf that was cut short", readFileSync(fixture("pipecat/A/002.pb")).subarray(0, 900), /protobuf near byte \d+/],
  ["other JSON", '{"data":[],"total":0}', 'the keys "data", "total"'],
  ["only metrics", '{"resourceMetrics":[]}', "OTLP metrics"],
  ["a spreadsheet", "turn,latency\n1,500\n", "neither OTLP JSON nor protobuf"],
  ["UTF-16 with no mark", utf16(indented), "save it as UTF-8"],
  ["nothing", "", "empty"],
])("names the place of %s", async (_name, content, message) => {
  expect(() => read(content)).toThrow(message);
  await expect(readInPieces(content)).rejects.toThrow(message);
});

it("reads a log of console spans in pieces as it does whole, though its first span comes late", async () => {
  const spans = readFileSync(fixture("saved-forms/python-console.json"), "utf8");
  const log = "starting up\n".repeat(500) + spans.replaceAll(/^/gm, "agent-1  | ");
  expect(read(log)).toHaveLength(9);
  expect(await readInPieces(log)).toEqual(read(log));
  expect(await readInPieces(spans)).toEqual(read(log));
});
