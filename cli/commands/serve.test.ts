import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OTLPTraceExporter as GrpcExporter } from "@opentelemetry/exporter-trace-otlp-grpc";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BatchSpanProcessor, TracerProvider } from "@opentelemetry/sdk-trace";
import { afterEach, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { spansOfTraces } from "../../db/spans/spans";
import { encodeJson } from "../../lib/otlp/encode";
import {
  cleanUp,
  FREE_PORTS,
  reportOf,
  scratchFile,
  scratchFolder,
  serve,
  start,
  turnscope,
} from "../../testing/command";
import { exportFiles, fixture, spansOf } from "../../testing/fixtures";
import { turn } from "../../testing/kit-spans";
import { near, truthOf } from "../../testing/truth";

afterEach(cleanUp);

it("takes spans from the real exporters, plain and gzipped, in batches over 16 MiB too", async () => {
  const server = await serve();
  const exporters = ["none", "gzip"].flatMap((compression) => [
    new JsonExporter({ url: server.otlpUrl, compression, timeoutMillis: 60_000 }),
    new ProtobufExporter({ url: `${server.url}/v1/traces`, compression, timeoutMillis: 60_000 }),
    new GrpcExporter({ url: `http://${server.grpcAddress}`, compression, timeoutMillis: 60_000 }),
  ]);
  for (const [position, exporter] of exporters.entries()) {
    const provider = new TracerProvider({ spanProcessors: [new BatchSpanProcessor({ exporter })] });
    const at = Date.now();
    const span = provider
      .getTracer("test")
      .startSpan("voice.turn", { startTime: at, attributes: { prompt: "x".repeat(17 * 2 ** 20) } });
    span
      .addEvent("user.speech_end", at + 1000)
      .addEvent("agent.first_audio", at + 1501 + position)
      .end(at + 3000);
    await provider.shutdown();
  }
  await expect
    .poll(async () => (await server.allTurns()).map((found) => found.latencyMs))
    .toEqual([501, 502, 503, 504, 505, 506]);
});

it("shows a turn while its call is going on, and stores nothing that was said", async () => {
  const server = await serve();
  for (const file of exportFiles("livekit/A").slice(0, 3)) await server.postFile(file);
  await expect
    .poll(() => server.allTurns())
    .toMatchObject(
      truthOf("livekit/A")
        .slice(0, 3)
        .map((row) => ({ latencyMs: row.latencyMs && near(row.latencyMs) })),
    );
  expect(await server.stop()).toBe(0);

  const db = await openDatabase({ directory: server.directory });
  const stored = JSON.stringify(await spansOfTraces(db.read, [spansOf("livekit/A")[0].traceId]));
  await db.close();
  expect(readFileSync(exportFiles("livekit/A")[1], "latin1")).toContain("rear brake");
  expect(stored).toContain("lk.e2e_latency");
  expect(stored).not.toContain("rear brake");
});

it("loses no acknowledged turn and doubles none through kill -9", async () => {
  const directory = scratchFolder();
  const acknowledged = [];
  let calls = 0;
  for (const killAfter of [5, 40, 20]) {
    const server = await serve(directory);
    const goal = acknowledged.length + killAfter;
    const send = async () => {
      for (;;) {
        const traceId = (++calls).toString(16).padStart(32, "0");
        const reply = await server
          .post(encodeJson(turn({ audio: [300, 900] }).map((span) => ({ ...span, traceId }))))
          .catch(() => null);
        if (!reply?.ok) return;
        if (acknowledged.push(traceId) === goal) void server.stop("SIGKILL");
      }
    };
    await Promise.all([send(), send(), send(), send()]);
    await server.stop("SIGKILL");
  }
  const server = await serve(directory);
  await server.built();
  const traceIds = (await server.allTurns()).map((found) => found.traceId);
  expect(acknowledged.length).toBeGreaterThanOrEqual(65);
  expect(traceIds).toEqual(expect.arrayContaining(acknowledged));
  expect(new Set(traceIds).size).toBe(traceIds.length);
});

it("imports files, and rebuilds them on a running server or a stopped one", async () => {
  const paths = [fixture("pipecat/A"), fixture("livekit/C"), fixture("kit")];
  const config = scratchFile("t.yaml", "services: { bike-shop-agent: { vadSilenceMs: 200 } }");
  const [plain, configured] = [await reportOf(...paths), await reportOf(...paths, "--config", config)];
  const first = await serve();
  expect(await turnscope("import", ...paths, "--url", first.url)).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Imported 2\d\d spans/),
  });
  await first.built();
  expect(await first.allTurns()).toEqual(plain.turns);
  expect(await first.get("summary")).toEqual(plain.summary);
  expect(await turnscope("rebuild", "--data-dir", first.directory)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("another Turnscope"),
  });
  await first.stop();

  expect((await turnscope("rebuild", "--data-dir", first.directory, "--config", config)).stdout).toBe(
    "Rebuilt 40 turns from 3 traces; 9 rows changed.\n",
  );
  const second = await serve(first.directory, "--config", config);
  expect((await turnscope("rebuild", "--url", second.url)).stdout).toBe(
    "Rebuilt 40 turns from 3 traces; nothing changed.\n",
  );
  expect(await turnscope("rebuild", "--url", second.url, "--config", config)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Restart"),
  });
  expect(await second.allTurns()).toEqual(configured.turns);
  await second.stop();
  expect(await turnscope("import", ...paths, "--url", second.url)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Cannot reach Turnscope"),
  });
});

it("takes its flags from variables, and explains a directory or a port that is in use", async () => {
  const variables = {
    TURNSCOPE_DATA_DIR: scratchFolder(),
    TURNSCOPE_PORT: "0",
    TURNSCOPE_OTLP_HTTP_PORT: "0",
    TURNSCOPE_OTLP_GRPC_PORT: "0",
  };
  const server = await start(["serve"], variables);
  expect(server.directory).toBe(variables.TURNSCOPE_DATA_DIR);
  const failure = (text) => ({ status: 2, stderr: expect.stringMatching(text) });
  expect(await turnscope("serve", ...FREE_PORTS, "--data-dir", server.directory)).toMatchObject(
    failure("another Turnscope"),
  );
  for (const [flag, address] of [
    ["--port", server.url],
    ["--otlp-grpc-port", server.grpcAddress],
  ]) {
    const result = await turnscope(
      "serve",
      ...FREE_PORTS,
      "--data-dir",
      scratchFolder(),
      flag,
      address.split(":").at(-1),
    );
    expect(result).toMatchObject(failure(`in use. Choose another ${flag} `));
  }
});

it("keeps simulated and real data apart, and leaves a newer directory alone", async () => {
  for (const [command, marker, message] of [
    ["demo", { format: 1, holds: "real" }, "holds real data"],
    ["serve", { format: 1, holds: "simulated" }, "simulated data"],
    ["serve", { format: 2, holds: "real" }, "newer Turnscope"],
  ]) {
    const directory = scratchFolder();
    writeFileSync(join(directory, "turnscope.json"), JSON.stringify(marker));
    expect(await turnscope(command, ...FREE_PORTS, "--data-dir", directory)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(message),
    });
  }
});
