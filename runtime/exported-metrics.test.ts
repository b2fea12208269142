// One server, from spans to a receiver and to Prometheus, and then through a crash.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { encodeJson } from "../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve, type Server } from "../testing/command";
import { readJson, ROOT } from "../testing/fixtures";
import { onPath, startProgram } from "../testing/programs";
import { freePort, startReceiver, type Receiver } from "../testing/receiver";
import { call, calls, send } from "../testing/recent-calls";

const service = "support";
const atMs = Date.now() - 4000;
const SPANS = [
  calls(10, 10, { service, atMs, latencyMs: 800 }),
  calls(60, 10, { service, atMs, latencyMs: 2100 }),
  calls(2, 10, { service, atMs, latencyMs: null }),
  call({ service: 'a "b"\\\nc', atMs, latencyMs: 300 }),
].flat();

let receiver: Receiver;
let server: Server;
let prometheus: Awaited<ReturnType<typeof startProgram>> | undefined;
let start: () => Promise<Server>;

const scrape = async () => (await fetch(`${server.url}/metrics`)).text();
async function metrics() {
  const samples = (await scrape()).matchAll(/^turnscope_(.*) (\S+)$/gm);
  return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
}

async function startPrometheus() {
  const job = {
    job_name: "turnscope",
    scrape_interval: "500ms",
    static_configs: [{ targets: [new URL(server.url).host] }],
  };
  return startProgram("prometheus", await freePort(), [
    `--config.file=${scratchFile("prometheus.yml", JSON.stringify({ scrape_configs: [job] }))}`,
    `--storage.tsdb.path=${scratchFolder()}`,
  ]);
}

beforeAll(async () => {
  receiver = await startReceiver();
  receiver.answers.set("/down/hush", (response, { path }) => response.writeHead(503).end(path));
  const config = scratchFile(
    "turnscope.yaml",
    `channels:
  - { name: up, type: webhook, url: "${receiver.url}/up" }
  - { name: down, type: webhook, url: "${receiver.url}/down/hush", secret: hush }
slos:
  - { name: fast, indicator: { type: latency, thresholdMs: 800 }, objective: 0.99, filter: { service: support }, channels: [up, down] }
  - { name: idle, indicator: { type: errors }, objective: 0.99, filter: { service: none } }
alerting: { interval: 1s }`,
  );
  const directory = scratchFolder();
  start = () => serve(directory, "--config", config);
  server = await start();
  // Now, because Prometheus takes five seconds to notice a target.
  if (onPath("prometheus")) prometheus = await startPrometheus();
  await send(server, SPANS);
});
afterAll(async () => {
  await prometheus?.stop();
  await cleanUp();
  receiver.close();
});

it("counts each turn once, through duplicates and a rebuild", async () => {
  await expect.poll(metrics).toMatchObject({ 'turns_total{service="support"}': 72 });
  await server.post(encodeJson(SPANS));
  expect((await fetch(`${server.url}/api/v1/rebuild`, { method: "POST" })).status).toBe(200);
  await send(server, call({ service: "last", atMs, latencyMs: 300 }));
  await expect.poll(metrics).toMatchObject({
    'turns_total{service="last"}': 1,
    'turns_total{service="support"}': 72,
    'turns_without_audio_total{service="support"}': 2,
    'turn_latency_seconds_bucket{le="0.7",service="support"}': 0,
    'turn_latency_seconds_bucket{le="0.8",service="support"}': 10,
    'turn_latency_seconds_count{service="support"}': 70,
    'turn_stage_seconds_sum{service="support",stage="llm"}': expect.closeTo(134),
    'turn_outcomes_total{service="support",outcome="clean"}': 10,
    'turn_outcomes_total{service="support",outcome="dead_air"}': 60,
    'turn_outcomes_total{service="support",outcome="unanswered"}': 2,
  });
  expect(await scrape()).not.toContain('stage="tool"');
});

it("exports SLO state, and no figure for an SLO with no turns", async () => {
  await expect.poll(metrics).toMatchObject({
    slo_state_up: 1,
    'slo_attainment_ratio{slo="fast"}': expect.closeTo(10 / 72, 6),
    'slo_budget_left_ratio{slo="fast"}': expect.closeTo(1 - 62 / 0.72),
    'slo_burn_rate{slo="fast",window="1h"}': expect.closeTo(62 / 0.72),
    'alert_firing{slo="fast",kind="slo",severity="page"}': 1,
    'alert_state{slo="idle",kind="slo",state="no_data"}': 1,
    'notifications_pending{channel="down"}': 1,
  });
  expect(await scrape()).not.toMatch(/(attainment|left)_ratio\{slo="idle"/);
});

it.skipIf(!onPath("promtool"))("passes promtool's check (needs promtool on PATH)", async () => {
  const input = await scrape();
  expect(() => execFileSync("promtool", ["check", "metrics"], { input })).not.toThrow();
});

it.skipIf(!onPath("prometheus"))("answers each query of the Grafana dashboard (needs prometheus on PATH)", async () => {
  const results = async (expression: string) => {
    const query = expression.replace(/\$(service|slo)\b/g, ".*").replace(/\$__(range|rate_interval)/g, "5m");
    const { data, error } = await (
      await fetch(`${prometheus?.url}/api/v1/query?${new URLSearchParams({ query })}`)
    ).json();
    return data
      ? data.result.map(({ value }: { value: string[] }) => Number(value[1]))
      : Promise.reject(new Error(error));
  };
  await expect.poll(() => results("turnscope_turns_total")).not.toEqual([]);
  await send(server, calls(3, 10, { service, atMs, latencyMs: 900 }));

  const { panels, templating } = readJson(join(ROOT, "deploy/grafana-dashboard.json"));
  const expressions = [
    ...panels.flatMap(({ targets }: { targets: { expr: string }[] }) => targets.map(({ expr }) => expr)),
    ...templating.list
      .slice(1)
      .map(({ query }: { query: string }) => query.replace(/^label_values\((.*), (.*)\)$/, 'count($1{$2!=""})')),
  ];
  for (const expression of expressions) {
    await expect.poll(() => results(expression), { message: expression }).not.toEqual([]);
    expect(await results(expression), expression).not.toContain(NaN);
  }
});

it("shows a failing channel without its secrets, and tests one on request", async () => {
  const test = (name: string) => fetch(`${server.url}/api/v1/channels/${name}/test`, { method: "POST" });
  const error = "The receiver answered 503 Service Unavailable.";
  expect(await (await test("down")).json()).toEqual({ delivered: false, error });
  expect((await test("missing")).status).toBe(404);
  await expect
    .poll(() => server.get("channels"))
    .toMatchObject({
      channels: [
        { name: "up", health: "ok", undelivered: 0, lastError: null },
        { name: "down", health: "failing", undelivered: 1, lastError: { message: error } },
      ],
    });
  expect(JSON.stringify(await server.get("channels")) + (await scrape())).not.toContain("hush");
});

it("delivers after kill -9 what was undelivered, and nothing else", async () => {
  await server.stop("SIGKILL");
  receiver.answers.clear();
  const failed = receiver.at("/down/hush").length;
  server = await start();
  await expect.poll(() => server.get("channels")).toMatchObject({ channels: [{}, { health: "ok", undelivered: 0 }] });
  expect(receiver.at("/up").map(({ json }) => json.event)).toEqual(["opened"]);
  expect(
    receiver
      .at("/down/hush")
      .slice(failed)
      .map(({ json }) => json),
  ).toEqual([receiver.at("/up")[0]?.json]);

  await send(
    server,
    SPANS.filter(({ name }) => name !== "voice.turn"),
    call({ service, atMs, latencyMs: 300 }),
  );
  await expect.poll(metrics).toMatchObject({ 'turns_total{service="support"}': 1 });
  expect(await server.stop()).toBe(0);
});
