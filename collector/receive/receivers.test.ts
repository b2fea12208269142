import { setImmediate } from "node:timers/promises";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { Client, credentials, status } from "@grpc/grpc-js";
import Fastify from "fastify";
import { Registry } from "prom-client";
import { afterAll, beforeEach, describe, expect, it, vi } from "vitest";
import { LIMITS } from "../../lib/limits";
import { RetryInfo, RpcStatus } from "../../lib/otlp/messages";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { fixture } from "../../testing/fixtures";
import { fixedAdmission } from "./admission";
import { createDecoder } from "./decoder";
import { listenForGrpc } from "./grpc-receiver";
import { addOtlpRoutes } from "./http-receiver";
import { Intake } from "./intake";
import { OverloadedError, SpanWriter } from "./span-writer";

// Storage is faked here, to make it fail and stall at will. cli/commands/serve.test.ts runs the receivers on the real one.
const [insert, isBuilderLagging, count] = [vi.fn(), vi.fn(), vi.fn()];
const decoder = createDecoder(DEFAULT_SETTINGS);
const decode = vi.fn(async (...request) => decoder.decode(...request));
const intake = new Intake({
  writer: new SpanWriter(insert),
  decode,
  problems: { count },
  isBuilderLagging,
  admission: fixedAdmission(false),
  registry: new Registry(),
});
const http = Fastify();
await addOtlpRoutes(http, { traces: intake });
const url = await http.listen({ host: "127.0.0.1", port: 0 });
const grpc = await listenForGrpc({ host: "127.0.0.1", port: 0 }, { traces: intake });
const client = new Client(`127.0.0.1:${grpc.port}`, credentials.createInsecure());

beforeEach(() => vi.resetAllMocks());
afterAll(async () => {
  client.close();
  await Promise.all([http.close(), grpc.close()]);
});

const [JSON_TYPE, PROTOBUF_TYPE] = ["application/json", "application/x-protobuf"];
const json = readFileSync(fixture("kit/conversation.otlp.json"));
const protobuf = readFileSync(fixture("pipecat/A/002.pb"));
const post = (body, type, headers = {}) =>
  fetch(`${url}/v1/traces`, { method: "POST", body, headers: { "content-type": type, ...headers } });
const asIs = (bytes) => bytes;
const exportByGrpc = (body) =>
  new Promise((resolve) =>
    client.makeUnaryRequest(
      "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
      asIs,
      asIs,
      body,
      (error, reply) => resolve(error ?? reply),
    ),
  );

describe("OTLP over HTTP", () => {
  it.each([
    ["JSON", json, JSON_TYPE, {}, "{}"],
    [
      "JSON with a charset, gzipped",
      gzipSync(json),
      "Application/JSON; charset=utf-8",
      { "content-encoding": "gzip" },
      "{}",
    ],
    ["protobuf", protobuf, PROTOBUF_TYPE, {}, ""],
    ["gzipped protobuf", gzipSync(protobuf), PROTOBUF_TYPE, { "content-encoding": "gzip" }, ""],
  ])("stores %s and replies in kind", async (_name, body, type, headers, want) => {
    const reply = await post(body, type, headers);
    expect([reply.status, reply.headers.get("content-type"), await reply.text()]).toEqual([
      200,
      want ? JSON_TYPE : PROTOBUF_TYPE,
      want,
    ]);
    expect(insert).toHaveBeenCalledOnce();
  });

  it.each([
    ["{}", JSON_TYPE],
    ["", JSON_TYPE],
    ["", PROTOBUF_TYPE],
  ])("takes the empty request %j as %s", async (body, type) => {
    expect((await post(body, type)).status).toBe(200);
  });

  it("stores the good spans of a request, and reports and counts the bad ones", async () => {
    const request = JSON.parse(json);
    const { spans } = request.resourceSpans[0].scopeSpans[0];
    spans[1].spanId = "nope";
    const reply = await post(JSON.stringify(request), JSON_TYPE);
    expect(await reply.json()).toEqual({
      partialSuccess: { rejectedSpans: "1", errorMessage: expect.stringContaining("spans[1]: spanId") },
    });
    expect(insert.mock.calls[0][0].count).toBe(spans.length - 1);
    expect(count).toHaveBeenCalledWith("invalid_span", 1, expect.any(String));
  });

  it.each([
    ["broken JSON", "{", JSON_TYPE, {}, 400, "line 1"],
    ["metrics", '{"resourceMetrics":[]}', JSON_TYPE, {}, 400, "metrics"],
    ["broken gzip", json, JSON_TYPE, { "content-encoding": "gzip" }, 400, "unzip"],
    [
      "too much once unzipped",
      gzipSync(Buffer.alloc(LIMITS.requestBytes + 1, " ")),
      JSON_TYPE,
      { "content-encoding": "gzip" },
      413,
      "64 MiB",
    ],
    ["another content type", json, "text/plain", {}, 415, "Content-Type"],
    ["another compression", json, JSON_TYPE, { "content-encoding": "zstd" }, 415, "gzip"],
  ])("refuses %s for good, and counts it", async (_name, body, type, headers, code, message) => {
    const reply = await post(body, type, headers);
    expect([reply.status, await reply.json()]).toEqual([code, { message: expect.stringContaining(message) }]);
    expect(count).toHaveBeenCalledOnce();
  });

  it("refuses broken protobuf in protobuf", async () => {
    const reply = await post(protobuf.subarray(0, 700), PROTOBUF_TYPE);
    expect([reply.status, reply.headers.get("content-type")]).toEqual([400, PROTOBUF_TYPE]);
    expect(RpcStatus.decode(new Uint8Array(await reply.arrayBuffer())).message).toContain("byte");
  });

  it.each([
    ["storage fails", () => insert.mockRejectedValue(new Error("disk full")), "storage_failed"],
    ["the builder lags", () => isBuilderLagging.mockReturnValue(true), "overloaded"],
  ])("asks for a retry when %s", async (_name, arrange, reason) => {
    arrange();
    const reply = await post(json, JSON_TYPE);
    expect([reply.status, reply.headers.get("retry-after")]).toEqual([503, "2"]);
    expect(count).toHaveBeenCalledWith(
      reason,
      JSON.parse(json).resourceSpans[0].scopeSpans[0].spans.length,
      expect.any(String),
    );
  });
});

describe("OTLP over gRPC", () => {
  it("counts the spans that it sends back while the builder lags", async () => {
    isBuilderLagging.mockReturnValue(true);
    expect(await exportByGrpc(protobuf)).toMatchObject({ code: status.UNAVAILABLE });
    isBuilderLagging.mockReturnValue(false);
    await exportByGrpc(protobuf);
    expect(count.mock.calls).toEqual([["overloaded", insert.mock.calls[0][0].count, expect.any(String)]]);
  });

  it("stores a request, and counts no problem", async () => {
    expect(await exportByGrpc(protobuf)).toHaveLength(0);
    expect([insert.mock.calls.length, count.mock.calls.length]).toEqual([1, 0]);
  });

  it("refuses broken data for good", async () => {
    expect(await exportByGrpc(protobuf.subarray(0, 700))).toMatchObject({ code: status.INVALID_ARGUMENT });
  });

  it("refuses a message that is too large, and counts it", async () => {
    expect(await exportByGrpc(Buffer.alloc(LIMITS.requestBytes + 1))).toMatchObject({
      code: status.RESOURCE_EXHAUSTED,
    });
    await expect.poll(() => count.mock.calls.length).toBe(1);
  });

  it("says when to retry if storage fails", async () => {
    insert.mockRejectedValue(new Error("disk full"));
    const error = await exportByGrpc(protobuf);
    const [detail] = RpcStatus.decode(error.metadata.get("grpc-status-details-bin")[0]).details;
    expect([error.code, Number(RetryInfo.decode(detail.value).retryDelay.seconds)]).toEqual([status.UNAVAILABLE, 2]);
  });
});

describe("group commit", () => {
  const row = (text) => ({ text, count: 1 });

  it("joins the requests that arrive during an insert, acknowledges none early, and bounds the wait", async () => {
    const inserts = [];
    const writer = new SpanWriter(
      ({ text }) => new Promise((finish) => inserts.push({ spans: text.split("\n"), finish })),
    );
    const acknowledged = [];
    const write = (name) => writer.write(row(name)).then(() => acknowledged.push(name));
    const first = write("a");
    await expect.poll(() => inserts.length).toBe(1);
    const others = [write("b"), write("c")];
    await expect(writer.write({ text: "x", count: 100_000 })).rejects.toThrow(OverloadedError);
    expect(acknowledged).toEqual([]);
    inserts[0].finish();
    await first;
    await expect.poll(() => inserts.map(({ spans }) => spans)).toEqual([["a"], ["b", "c"]]);
    expect(acknowledged).toEqual(["a"]);
    inserts[1].finish();
    await Promise.all(others);
  });

  it("gathers for a moment after an insert that many shared, and never after one sender's", async () => {
    const inserts = [];
    const writer = new SpanWriter(
      async ({ text }) => void inserts.push(text.replaceAll("\n", "")),
      () => 0,
    );
    const together = (names) => Promise.all([...names].map((name) => writer.write(row(name))));
    const spreadOut = async (names) => {
      const written = [];
      for (const name of names) await setImmediate(written.push(writer.write(row(name))));
      await Promise.all(written);
    };
    await spreadOut("ab");
    await together("cdefghij");
    await spreadOut("kl");
    expect(inserts).toEqual(["a", "b", "cdefghij", "kl"]);
  });

  it("does not acknowledge an insert so slow that the builder could miss it", async () => {
    let now = 0;
    await expect(
      new SpanWriter(
        async () => void (now += 31_000),
        () => now,
      ).write(row("a")),
    ).rejects.toThrow("too long");
  });
});
