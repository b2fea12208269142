import { metrics } from "@opentelemetry/api";
import { NodeSDK, resources } from "@opentelemetry/sdk-node";
import fc from "fast-check";
import Fastify from "fastify";
import { afterAll, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../db/clickhouse/database";
import { sql } from "../../db/clickhouse/sql";
import { newestEngines } from "../../db/engines/samples";
import { InputError } from "../../lib/base/errors";
import { isEngineMetric, partsOf } from "../../lib/engines/push-parts";
import { pushedSamples } from "../../lib/engines/pushed";
import { MetricsRequest } from "../../lib/otlp/metric-messages";
import { decodeMetricsJson, decodeMetricsProtobuf } from "../../lib/otlp/metrics";
import { settingsSchema } from "../../lib/settings";
import { cleanUp, scratchFolder } from "../../testing/command";
import { listenForGrpc } from "../receive/grpc-receiver";
import { addOtlpRoutes } from "../receive/http-receiver";
import { MetricsIntake } from "./metrics-intake";

const settings = settingsSchema.parse({
  engines: [
    { name: "named", job: "its-job" },
    { name: "scraped", url: "http://llm.test/metrics" },
  ],
});
const db = await openDatabase({ directory: scratchFolder() });
const count = vi.fn();
const [one, other] = [db.ingest, db.build].map(
  (connections) => new MetricsIntake(connections, settings.engines, { count }),
);
const receivers = { traces: { refuse: vi.fn() }, metrics: one };
const http = Fastify();
await addOtlpRoutes(http, receivers);
const url = await http.listen({ host: "127.0.0.1", port: 0 });
const grpc = await listenForGrpc({ host: "127.0.0.1", port: 0 }, receivers);

afterAll(async () => {
  await Promise.all([http.close(), grpc.close()]);
  await db.close();
  await cleanUp();
});

const statusOf = async (pool) => (await newestEngines(db.read, settings, Date.now())).find(({ name }) => name === pool);
const rowsOf = (pool) =>
  db.read.rows(
    z.any(),
    sql`SELECT replica, waiting, queued_requests AS requests, queue_total_ms AS ms, preemptions, down_reason IS NOT NULL AS down
        FROM engine_samples FINAL WHERE pool = ${pool} ORDER BY replica, at_ms`,
  );
const total = (rows, figure) => rows.reduce((sum, row) => sum + row[figure], 0);

// The shapes of a Collector's Prometheus receiver. A second is counted from a minute ago.
const ZERO_MS = Date.now() - 60_000;
const nanos = (second) => `${ZERO_MS + second * 1000}000000`;
const attributes = (values) => Object.entries(values).map(([key, stringValue]) => ({ key, value: { stringValue } }));
const point = (second, more) => ({ attributes: attributes({ model_name: "m" }), timeUnixNano: nanos(second), ...more });
const STALE = { flags: 1 };
const gauge = (name, dataPoint) => ({ name, gauge: { dataPoints: [dataPoint] } });
const up = (second, value) => gauge("up", { timeUnixNano: nanos(second), ...value });
const waiting = (second, value) => gauge("vllm:num_requests_waiting", point(second, value));
const queueTime = (second, value, aggregationTemporality = 2) => ({
  name: "vllm:request_queue_time_seconds",
  histogram: { aggregationTemporality, dataPoints: [point(second, value)] },
});
const preemptions = (second, value) => ({
  name: "vllm:num_preemptions_total",
  sum: { aggregationTemporality: 2, isMonotonic: true, dataPoints: [point(second, value)] },
});
const scrape = (second, n) => [
  waiting(second, { asDouble: n }),
  queueTime(second, { count: String(10 * n), sum: n }),
  preemptions(second, { asDouble: n }),
  up(second, { asDouble: 1 }),
];
const request = (job, list, instance = "10.0.0.1:8000") => ({
  resourceMetrics: [
    {
      resource: { attributes: attributes({ "service.name": job, "service.instance.id": instance }) },
      scopeMetrics: [{ metrics: list }],
    },
  ],
});
const send = (body, intake = one) => intake.receive((isWanted) => decodeMetricsJson(JSON.stringify(body), isWanted));
const post = (body) =>
  fetch(`${url}/v1/metrics`, { method: "POST", body, headers: { "content-type": "application/json" } });

describe("OpenTelemetry's own exporters", () => {
  it.each([
    ["http/protobuf", "cumulative"],
    ["http/json", "delta"],
    ["grpc", "delta"],
  ])("push over %s, as %s series", async (protocol, temporality) => {
    const variables = {
      TRACES_EXPORTER: "none",
      LOGS_EXPORTER: "none",
      METRICS_EXPORTER: "otlp",
      METRIC_EXPORT_INTERVAL: "3600000",
      EXPORTER_OTLP_PROTOCOL: protocol,
      EXPORTER_OTLP_COMPRESSION: "gzip",
      EXPORTER_OTLP_TIMEOUT: "60000",
      EXPORTER_OTLP_METRICS_ENDPOINT: protocol === "grpc" ? `http://127.0.0.1:${grpc.port}` : `${url}/v1/metrics`,
      EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE: temporality,
    };
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`OTEL_${name}`, value);
    const resource = resources.resourceFromAttributes({ "service.name": protocol });
    const sdk = new NodeSDK({ resource, autoDetectResources: false });
    sdk.start();
    const meter = metrics.getMeter("engine");
    const labels = { model_name: "m" };
    const times = meter.createHistogram("vllm_request_queue_time_seconds");
    const preempted = meter.createCounter("vllm_num_preemptions", { valueType: 0 });
    meter.createGauge("vllm_num_requests_waiting").record(6, labels);
    meter.createCounter("http.requests").add(1);
    times.record(8, labels);
    preempted.add(5, labels);
    await metrics.getMeterProvider().forceFlush();
    for (const seconds of [0.25, 0.5]) times.record(seconds, labels);
    preempted.add(2, labels);
    await sdk.shutdown();
    metrics.disable();

    const rows = await rowsOf(protocol);
    // A running total's first value is only a baseline.
    const want = temporality === "delta" ? [3, 8750, 7] : [2, 750, 2];
    expect(["requests", "ms", "preemptions"].map((figure) => total(rows, figure))).toEqual(want);
    expect(await statusOf(protocol)).toMatchObject({ kind: "vllm", up: true, waiting: 6, running: null });
  });
});

describe("a Collector's scrapes", () => {
  it("count once, however they are split, repeated, reordered and shared between receivers", async () => {
    const totals = [100, 103, 104, 2, 7];
    const pieces = totals.flatMap((n, position) => scrape(position * 5, n));
    const shuffled = fc.shuffledSubarray([...pieces, ...pieces], { minLength: 2 * pieces.length });
    for (const [run, order] of fc
      .sample(shuffled, { seed: 3, numRuns: Math.ceil(Number(process.env.RUNS ?? 1) / 50) })
      .entries()) {
      for (let at = 0; at < order.length; at += 4) {
        const sendTwo = (intake, half) =>
          send(request(`split-${run}`, order.slice(at + 2 * half, at + 2 * half + 2)), intake);
        expect(await Promise.all([one, other].map(sendTwo))).toEqual([{}, {}]);
      }
      expect((await rowsOf(`split-${run}`)).map((row) => [row.waiting, row.requests, row.ms, row.preemptions])).toEqual(
        [
          [100, null, null, null],
          [103, 30, 3000, 3],
          [104, 10, 1000, 1],
          [2, 20, 2000, 2],
          [7, 50, 5000, 5],
        ],
      );
    }
  });

  it("count a delta once when its request is retried", async () => {
    const body = request("delta", [queueTime(0, { count: 4, sum: 1 }, "AGGREGATION_TEMPORALITY_DELTA")]);
    for (const intake of [one, other]) await send(body, intake);
    expect(await rowsOf("delta")).toMatchObject([{ requests: 4, ms: 1000 }]);
  });

  it("do not count an engine's history again when the Collector restarts", async () => {
    const at = (second, start, asDouble) => preemptions(second, { asDouble, startTimeUnixNano: nanos(start) });
    await send(request("restart", [at(0, 0, 500), at(5, 0, 501), at(20, 20, 503), at(25, 20, 504), at(45, 40, 509)]));
    expect((await rowsOf("restart")).map((row) => row.preemptions)).toEqual([null, 1, 2, 1, null]);
  });

  it("keep the queue whole while half of a scrape is on its way", async () => {
    await send(request("half", scrape(50, 3)));
    await send(request("half", scrape(55, 4).slice(1)));
    expect(await statusOf("half")).toMatchObject({ up: true, waiting: 3 });
  });

  it("show a failed target as down, and as gone all along once it leaves discovery", async () => {
    await send(request("its-job", scrape(45, 3)));
    await send(request("its-job", [waiting(50, STALE), queueTime(50, STALE), up(50, { asDouble: 0 })]));
    await send(request("its-job", [up(55, { asDouble: 0 })]));
    const downReason = expect.stringContaining("could not scrape");
    expect(await statusOf("named")).toMatchObject({ kind: "vllm", up: false, waiting: null, downReason });

    await send(request("its-job", scrape(58, 9), "10.0.0.2:8000"));
    await send(request("its-job", [up(60, STALE)]));
    expect(await statusOf("named")).toMatchObject({ up: true, waiting: 9, replicas: [{ name: "10.0.0.2:8000" }] });
    await db.build.command(sql`OPTIMIZE TABLE engine_samples FINAL`);
    expect((await rowsOf("named")).map((row) => [row.waiting, row.down])).toEqual([
      [3, 0],
      [9, 0],
    ]);
  });

  it("show an engine that is not in the configuration as down from `up` alone", async () => {
    await send(request("unnamed", scrape(50, 3)));
    await send(request("unnamed", [up(55, { asDouble: 0 })]));
    expect(await statusOf("unnamed")).toMatchObject({ up: false, waiting: null });
  });

  it("take a stale marker or NaN as no value, and never as 0", async () => {
    await send(request("stale", [...scrape(50, 3), waiting(55, STALE), preemptions(55, { asDouble: "NaN" })]));
    expect((await rowsOf("stale")).at(-1)).toMatchObject({ waiting: null, preemptions: null, down: 0 });
  });
});

describe("other input", () => {
  it("accepts and ignores what is not an engine's", async () => {
    const reply = await post(
      JSON.stringify(request("node", [gauge("node_load1", { asDouble: 1 }), up(55, { asDouble: 0 })])),
    );
    expect([reply.status, await reply.json(), await statusOf("node")]).toEqual([200, {}, undefined]);
  });

  it.each([
    ["scraped", waiting(55, { asDouble: 1 }), "counted twice"],
    ["long".repeat(80), waiting(55, { asDouble: 1 }), "300 bytes"],
    ["ahead", waiting(7200, { asDouble: 1 }), "clock"],
    ["in-ms", waiting(0, { asDouble: 1, timeUnixNano: String(ZERO_MS) }), "nanoseconds"],
  ])("rejects the points of %s, with the reason", async (job, metric, reason) => {
    const errorMessage = expect.stringContaining(reason);
    const reply = await post(JSON.stringify(request(job, [metric])));
    expect(await reply.json()).toEqual({ partialSuccess: { rejectedDataPoints: "1", errorMessage } });
    expect(count).toHaveBeenLastCalledWith("invalid_metrics", 0, errorMessage);
  });

  it.each(["{", '{"resourceSpans":[]}', '{"resourceMetrics":7}'])("refuses %s for good", async (body) => {
    expect((await post(body)).status).toBe(400);
  });

  it("asks for a retry when storage fails, and takes it", async () => {
    const body = JSON.stringify(request("retried", scrape(55, 2)));
    vi.spyOn(db.ingest, "insert").mockRejectedValueOnce(new Error("disk full"));
    expect([(await post(body)).status, (await post(body)).status]).toEqual([503, 200]);
    expect(await statusOf("retried")).toMatchObject({ waiting: 2 });
  });

  it("gives sane figures or a clear error, however a request is damaged", () => {
    const whole = request("fuzz", [...scrape(0, 1), ...scrape(5, 2)]);
    const bytes = MetricsRequest.encode(MetricsRequest.fromObject(whole)).finish();
    const edits = fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { minLength: 1, maxLength: 3 });
    const withBytes = (changes) =>
      decodeMetricsProtobuf(Object.assign(Uint8Array.from(bytes), Object.fromEntries(changes)), isEngineMetric);
    const withValue = (nth, junk) =>
      decodeMetricsJson(
        JSON.stringify(whole, (_key, value) => (nth-- === 0 ? junk : value)),
        isEngineMetric,
      );
    const check = (changes, nth, junk) => {
      for (const decode of [() => withBytes(changes), () => withValue(nth, junk)]) {
        try {
          const { parts } = partsOf(decode(), [], Date.now());
          const numbers = pushedSamples(parts, { fromMs: 0, toMs: Infinity }, undefined).flatMap(Object.values);
          expect(numbers.filter((value) => typeof value === "number" && !(value >= 0 && value < Infinity))).toEqual([]);
        } catch (error) {
          if (!(error instanceof InputError)) throw error;
        }
      }
    };
    fc.assert(fc.property(edits, fc.nat(120), fc.jsonValue(), check), {
      seed: 5,
      numRuns: Number(process.env.RUNS ?? 300),
    });
  });
});
