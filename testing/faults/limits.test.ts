import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { Client, compressionAlgorithms, credentials, status } from "@grpc/grpc-js";
import fc from "fast-check";
import { afterEach, expect, it } from "vitest";
import { MIB } from "../../lib/limits";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, reportOf, scratchFile, serve } from "../command";
import { CAPTURES, fixture, spansOf } from "../fixtures";
import { damagedCall, fuzzing } from "../mutations";
import { peakMegabytes, send } from "../traffic";

afterEach(cleanUp);

it("refuses many zipped bodies at once in bounded memory, and takes a small request among them", async () => {
  const server = await serve();
  const before = peakMegabytes(server.pid);
  const large = Buffer.alloc(70 * MIB);
  const zipped = gzipSync(large);
  const options = { "grpc.default_compression_algorithm": compressionAlgorithms.gzip };
  const client = new Client(server.grpcAddress, credentials.createInsecure(), options);
  const [path, asIs] = ["/opentelemetry.proto.collector.trace.v1.TraceService/Export", (bytes) => bytes];
  const byGrpc = Array.from(
    { length: 8 },
    () => new Promise((resolve) => client.makeUnaryRequest(path, asIs, asIs, large, (error) => resolve(error?.code))),
  );
  const byHttp = Array.from({ length: 32 }, () => send(server.url, zipped));
  expect(await send(server.url, readFileSync(fixture("pipecat/A/002.pb")))).toMatchObject({ status: 200 });
  for (const reply of await Promise.all(byHttp)) expect([413, 503]).toContain(reply.status);
  for (const code of await Promise.all(byGrpc)) expect([status.RESOURCE_EXHAUSTED, status.UNAVAILABLE]).toContain(code);
  client.close();
  const grownMegabytes = peakMegabytes(server.pid) - before;
  console.log({ grownMegabytes });
  // Unzipped side by side, they would take 2,700.
  expect(grownMegabytes).toBeLessThan(700);
  const counted = async () => (await server.get("status")).problems.reduce((total, { times }) => total + times, 0);
  await expect.poll(counted).toBe(40);
});

it("builds from mutated calls the turns that `report` gives", async () => {
  const calls = fc
    .sample(fc.oneof(...["kit", "kit", "kit", ...CAPTURES].map((name) => damagedCall(spansOf(name)))), fuzzing(200))
    .map((spans, call) => spans.map((span) => ({ ...span, traceId: String(call + 1).padStart(32, "0") })));
  const server = await serve();
  const bodies = [];
  for (const quarter of [0, 1, 2, 3]) {
    const spans = calls.flatMap((call) => call.slice((quarter * call.length) >> 2, ((quarter + 1) * call.length) >> 2));
    bodies.push(encodeJson(spans));
    expect((await server.post(bodies[quarter])).status).toBe(200);
  }
  const report = await reportOf(scratchFile("calls.jsonl", bodies.join("\n")));
  await server.built();
  (await server.allTurns()).forEach((turn, position) => expect(turn).toEqual(report.turns[position]));
  expect(await server.get("summary")).toEqual(report.summary);
});
