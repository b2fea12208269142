import { once } from "node:events";
import { request } from "node:http";
import { gzipSync } from "node:zlib";
import { Client, compressionAlgorithms, credentials, status } from "@grpc/grpc-js";
import Fastify from "fastify";
import { Registry } from "prom-client";
import { afterAll, beforeEach, expect, it, vi } from "vitest";
import { linesOf, parseLine } from "../../db/spans/rows";
import { LIMITS, MIB } from "../../lib/limits";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { field, nestedMaps, protobufRequest, protobufSpan } from "../../testing/otlp-bytes";
import { fixedAdmission } from "./admission";
import { createDecoder } from "./decoder";
import { listenForGrpc } from "./grpc-receiver";
import { addOtlpRoutes } from "./http-receiver";
import { Intake } from "./intake";
import { MemoryShare } from "./request-memory";
import { SpanWriter } from "./span-writer";

// Storage is faked, to see what reaches it. testing/faults/limits.test.ts runs on the real one.
const [insert, count] = [vi.fn(), vi.fn()];
const decoder = createDecoder(DEFAULT_SETTINGS);
const decode = vi.fn(async (...request) => decoder.decode(...request));
const intake = new Intake({
  writer: new SpanWriter(insert),
  decode,
  problems: { count },
  isBuilderLagging: () => false,
  admission: fixedAdmission(false),
  registry: new Registry(),
});
const http = Fastify();
await addOtlpRoutes(http, { traces: intake });
const url = `${await http.listen({ host: "127.0.0.1", port: 0 })}/v1/traces`;
const grpc = await listenForGrpc({ host: "127.0.0.1", port: 0 }, { traces: intake });
const [plain, zipping] = [compressionAlgorithms.identity, compressionAlgorithms.gzip].map(
  (algorithm) =>
    new Client(`127.0.0.1:${grpc.port}`, credentials.createInsecure(), {
      "grpc.default_compression_algorithm": algorithm,
    }),
);

beforeEach(() => vi.resetAllMocks());
afterAll(async () => {
  [plain, zipping].forEach((client) => client.close());
  await Promise.all([http.close(), grpc.close()]);
});

const PROTOBUF = { "content-type": "application/x-protobuf" };
async function post(body, headers = PROTOBUF) {
  const reply = await fetch(url, { method: "POST", body, headers });
  return { status: reply.status, retryAfter: reply.headers.get("retry-after"), text: await reply.text() };
}
const asIs = (bytes) => bytes;
const EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export";
const exportBy = (client, body) =>
  new Promise((resolve) =>
    client.makeUnaryRequest(EXPORT, asIs, asIs, body, (error) => resolve(error?.code ?? status.OK)),
  );
const counted = () => count.mock.calls.map(([reason, spans]) => [reason, spans]);
const padded = (bytes) => protobufRequest([protobufSpan(1, {}, field(99, Buffer.alloc(bytes)))]);

/** Takes all the memory but this much. */
function leaveFree(bytes) {
  const shares = Array.from({ length: (LIMITS.bytesAtOnce - bytes) / MIB }, () => new MemoryShare());
  expect(shares.filter((share) => share.growTo(MIB))).toEqual([]);
  return () => shares.forEach((share) => share.release());
}

it("sends large requests back while memory is short, zipped or not, and still takes small ones", async () => {
  const [small, large] = [padded(1000), padded(3 * MIB)];
  const release = leaveFree(33 * MIB);
  for (const body of [large, gzipSync(large)]) expect(await post(body)).toMatchObject({ status: 503, retryAfter: "2" });
  for (const client of [plain, zipping]) expect(await exportBy(client, large)).toBe(status.UNAVAILABLE);
  expect([(await post(small)).status, await exportBy(zipping, small)]).toEqual([200, status.OK]);
  expect(counted()).toEqual(Array(4).fill(["overloaded", 0]));
  expect(insert).toHaveBeenCalledTimes(2);
  release();
  expect([(await post(large)).status, await exportBy(plain, large), await exportBy(zipping, large)]).toEqual([
    200, 0, 0,
  ]);
});

it("refuses an announced size before the body comes, and gets back the memory of a request that is broken off", async () => {
  const begin = (bytes) =>
    request(url, { method: "POST", headers: { ...PROTOBUF, "content-length": bytes } }).on("error", asIs);
  const announced = begin(LIMITS.requestBytes + 1);
  announced.flushHeaders();
  expect((await once(announced, "response"))[0].statusCode).toBe(413);
  announced.destroy();

  const broken = begin(8 * MIB);
  await new Promise((resolve) => broken.write(Buffer.alloc(4 * MIB), resolve));
  broken.destroy();
  await expect.poll(counted, { interval: 10 }).toEqual([
    ["too_large", 0],
    ["bad_request", 0],
  ]);
  leaveFree(0)();
});

it("sends requests back only when those waiting to be decoded are both many and old", async () => {
  const [now, waiting] = [vi.spyOn(performance, "now").mockReturnValue(0), []];
  decode.mockImplementation(
    (...request) => new Promise((done) => waiting.push(() => done(decoder.decode(...request)))),
  );
  const receive = () => intake.receive(padded(10), true);
  const first = Array.from({ length: 15 }, receive);
  now.mockReturnValue(1001);
  first.push(receive());
  expect(await receive()).toMatchObject({ refused: "overloaded" });
  now.mockRestore();
  for (const finish of waiting) finish();
  expect(await Promise.all(first)).toEqual(Array(16).fill({}));
});

const EMPTY_EVENT = field(11);
const manyEvents = protobufRequest([protobufSpan(1, {}, Buffer.alloc(2 * LIMITS.fieldsPerRequest, EMPTY_EVENT))]);
const largeResource = field(1, field(1, field(1, "service.name"), field(2, field(1, "x".repeat(MIB)))));

it.each([
  ["fields in protobuf", manyEvents, PROTOBUF, "4,000,000 fields"],
  ["nested lists in JSON", "[".repeat(5_000_000), { "content-type": "application/json" }, "4,000,000 fields"],
  ["spans", protobufRequest([Buffer.alloc(2 * 100_001, field(2))]), PROTOBUF, "100,000 spans"],
  ["copies of a resource", protobufRequest(Array(129).fill(protobufSpan(1)), largeResource), PROTOBUF, "128 MiB"],
])("refuses too many %s for good", async (_name, body, headers, limit) => {
  expect(await post(body, headers)).toMatchObject({ status: 413, text: expect.stringContaining(limit) });
  expect(count.mock.calls).toEqual([["too_large", expect.any(Number), expect.stringContaining(limit)]]);
  expect(insert).not.toHaveBeenCalled();
});

it("refuses too many fields over gRPC", async () => {
  expect(await exportBy(plain, manyEvents)).toBe(status.RESOURCE_EXHAUSTED);
  expect(counted()).toEqual([["too_large", 0]]);
});

it("stores the neighbours of a span from the future, a span from 1999, and a span less its deepest maps", async () => {
  const inDays = (days) => Date.now() + days * 86_400_000;
  const spans = [
    protobufSpan(1, { startMs: inDays(364) }),
    protobufSpan(2, { startMs: inDays(368) }),
    protobufSpan(3, { endMs: inDays(368) }),
    protobufSpan(4, { startMs: Date.UTC(1999, 0) }),
    protobufSpan(5, {}, field(9, nestedMaps(500))),
  ];
  expect(await post(protobufRequest(spans))).toMatchObject({
    status: 200,
    text: expect.stringContaining("a year ahead"),
  });
  expect(linesOf(insert.mock.calls[0][0].text).map((line) => Number(parseLine(line).spanId))).toEqual([1, 4, 5]);
  expect(counted()).toEqual([
    ["trimmed_span", 1],
    ["invalid_span", 2],
  ]);
});
