import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { trace } from "@opentelemetry/api";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { cleanEnvironment, cleanUp, scratchFolder, serve, start } from "../testing/command";
import { ROOT } from "../testing/fixtures";
import { startTurnscope } from "./index";

let warn;
beforeEach(() => {
  warn = vi.spyOn(console, "warn").mockImplementation(() => undefined);
  // The exporter gives up on a batch after this long, in place of 10 s, so that a short outage outlasts it.
  vi.stubEnv("OTEL_EXPORTER_OTLP_TIMEOUT", "500");
});
afterEach(async () => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  trace.disable();
  await cleanUp();
});

/** A collector that answers with `status`, or never if that is 0. */
async function collector(status) {
  const state = { status, requests: [], spans: [] };
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    const text = request.headers["content-encoding"] === "gzip" ? gunzipSync(body) : body;
    const { spans } = JSON.parse(String(text)).resourceSpans[0].scopeSpans[0];
    state.requests.push({ path: request.url, headers: request.headers, spans: spans.length });
    if (state.status === 200) state.spans.push(...spans);
    if (state.status !== 0) response.writeHead(state.status).end("{}");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}` });
}

function greet(turnscope, times) {
  const call = turnscope.conversation();
  for (let turn = 0; turn < times; turn++) call.agentTurn().end();
}

const warnings = () => warn.mock.calls.flat();

it("delivers the turns of an outage by itself, once the server has restarted", async () => {
  const directory = scratchFolder();
  const first = await serve(directory);
  const turnscope = startTurnscope({ url: first.url });
  await first.stop();
  greet(turnscope, 700);
  expect(await turnscope.flush()).toBe(false);
  greet(turnscope, 300);
  expect(await turnscope.flush()).toBe(false);
  expect(turnscope.stats()).toEqual({ queuedSpans: 1000, droppedSpans: 0 });

  const ports = ["--port", new URL(first.url).port, "--otlp-http-port", "0", "--otlp-grpc-port", "0"];
  const second = await start(["serve", "--data-dir", directory, ...ports]);
  await expect.poll(async () => (await second.allTurns()).length).toBe(1000);
  await turnscope.shutdown();
  expect(warnings()).toEqual([expect.stringMatching(/ECONNREFUSED.*keep trying. Spans lost so far: 0/)]);
});

it.each([
  ["overloaded", 503],
  ["silent", 0],
])("keeps what fits while the collector is %s, and counts the rest", async (_, status) => {
  vi.stubEnv("OTEL_BSP_MAX_QUEUE_SIZE", "100");
  const away = await collector(status);
  const turnscope = startTurnscope({ url: away.url });
  greet(turnscope, 80);
  const flushing = turnscope.flush();
  greet(turnscope, 70);
  expect(await flushing).toBe(false);
  expect(turnscope.stats()).toEqual({ queuedSpans: 100, droppedSpans: 50 });

  away.status = 200;
  await expect.poll(() => away.spans.length).toBe(100);
  await turnscope.shutdown();
  expect(warnings()).toEqual([expect.stringContaining("queue is full"), expect.stringContaining("lost so far: 50.")]);
});

it("drops what a collector refuses for good, and warns once a minute", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  const refusing = await collector(404);
  const turnscope = startTurnscope({ url: refusing.url });
  for (let round = 0; round < 3; round++) {
    greet(turnscope, 2);
    expect(await turnscope.flush()).toBe(false);
  }
  expect(warnings()).toEqual([`Turnscope could not send to ${refusing.url}/ (Not Found). Spans lost so far: 2.`]);
  await vi.advanceTimersByTimeAsync(180_000);
  expect(warnings().slice(1)).toEqual([expect.stringContaining("lost so far: 6.")]);
  expect(refusing.requests).toHaveLength(3);
  await turnscope.shutdown();
});

it("shuts down although the collector and another processor never answer", async () => {
  vi.stubEnv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000");
  vi.stubEnv("OTEL_BSP_EXPORT_TIMEOUT", "600000");
  const never = () => new Promise(() => undefined);
  const stuck = { onStart() {}, onEnd() {}, forceFlush: never, shutdown: never };
  const turnscope = startTurnscope({ url: (await collector(0)).url, spanProcessors: [stuck] });
  greet(turnscope, 5);
  await turnscope.shutdown({ timeoutMs: 200 });
  expect(turnscope.stats()).toEqual({ queuedSpans: 0, droppedSpans: 5 });
  expect(warnings()).toEqual([expect.stringContaining("lost so far: 5.")]);
});

it("lets the process exit with spans queued, a turn open and an engine running on", async () => {
  const script = `
    import { startTurnscope } from "./kit/dist/index.js";
    const turnscope = startTurnscope({ url: "${(await collector(503)).url}" });
    const llm = turnscope.conversation().agentTurn().llm();
    llm.run(() => new Promise(() => {}));
    llm.cancel();
    await turnscope.flush();
    console.log(turnscope.stats().queuedSpans, process.getActiveResourcesInfo().includes("Timeout"));`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script], {
    cwd: ROOT,
    env: cleanEnvironment({ OTEL_EXPORTER_OTLP_TIMEOUT: "500" }),
  });
  expect(stdout).toBe("1 false\n");
});

it("honours the OTEL_* variables", async () => {
  const { url, requests } = await collector(200);
  const variables = {
    TURNSCOPE_URL: "",
    OTEL_EXPORTER_OTLP_TIMEOUT: "10000",
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/custom`,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=voice",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
    OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "4",
    OTEL_BSP_SCHEDULE_DELAY: "3600000",
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const turnscope = startTurnscope();
  greet(turnscope, 9);
  const full = { path: "/custom", headers: { "x-team": "voice", "content-encoding": "gzip" }, spans: 4 };
  await expect.poll(() => requests).toMatchObject([full, full]);
  await new Promise((resolve) => setTimeout(resolve, 700));
  expect(turnscope.stats().queuedSpans).toBe(1);
  await turnscope.shutdown();
  expect(requests).toHaveLength(3);

  vi.stubEnv("OTEL_SDK_DISABLED", "true");
  const disabled = startTurnscope({ url });
  greet(disabled, 1);
  await disabled.shutdown();
  expect(requests).toHaveLength(3);
});
