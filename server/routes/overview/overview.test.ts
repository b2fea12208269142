import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ROUTES } from "../../../lib/api/routes";
import { sum } from "../../../lib/base/collections";
import { spreadOf } from "../../../lib/base/percentile";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../../testing/command";
import { exportFiles, CAPTURES } from "../../../testing/fixtures";
import { call, calls, MINUTE, send } from "../../../testing/recent-calls";

const CONFIG = "services: { support: { budget: telephony }, sampled: { budget: cascade, sampleRate: 0.1 } }";
const SOURCES = ["kit", "pipecat/A", CAPTURES.find((name) => name.startsWith("livekit"))];
const NOON = Date.parse("2026-06-01T12:00:00Z");
const iso = (ms) => new Date(ms).toISOString();
const minutes = (from, to) => `from=${iso(NOON + from * MINUTE)}&to=${iso(NOON + to * MINUTE)}`;

let server, directory, config;
beforeAll(async () => {
  [directory, config] = [scratchFolder(), scratchFile("t.yaml", CONFIG)];
  server = await serve(directory, "--config", config);
  for (const file of SOURCES.flatMap(exportFiles)) await server.postFile(file);
  await send(
    server,
    // From 11:50 to 11:59, and from 12:00 to 12:09:30.
    calls(10, MINUTE, { service: "sampled", atMs: NOON - MINUTE, latencyMs: 250 }),
    calls(20, MINUTE / 2, { service: "sampled", atMs: NOON + 9.5 * MINUTE, latencyMs: 800, isOver: false }),
    calls(4, 10_000, { service: "plain", atMs: NOON + 9.8 * MINUTE, latencyMs: 501 }),
    call({ service: "plain", atMs: NOON + 9.9 * MINUTE, latencyMs: null, isOver: false }),
  );
});
afterAll(cleanUp);

it("agrees with a recomputation from the turns of every source, each held to its own service's budget", async () => {
  const turns = await server.allTurns();
  const count = (test) => turns.filter(test).length;
  const isOver = (turn) => turn.latencyMs > ({ support: 1500, sampled: 800 }[turn.dimensions.service] ?? 500);
  const isAnswer = (turn) => turn.answered && turn.observes.includes("barge_in");
  expect(ROUTES.overview.reply.parse(await server.get("overview")).period).toMatchObject({
    turns: turns.length,
    userTurns: count((turn) => turn.initiator === "user"),
    latencyMs: spreadOf(turns.map((turn) => turn.latencyMs)),
    queueMs: spreadOf(turns.map((turn) => turn.queueMs)),
    overBudget: count(isOver),
    judged: count((turn) => turn.outcome),
    clean: count((turn) => turn.outcome === "clean"),
    unanswered: count((turn) => turn.outcome === "unanswered"),
    failed: count((turn) => turn.failed),
    answers: count(isAnswer),
    answersBargedInto: count((turn) => isAnswer(turn) && turn.overlaps.some(({ kind }) => kind === "barge_in")),
  });

  const { services, tiers } = ROUTES.budgets.reply.parse(await server.get("budgets"));
  expect(services).toHaveLength(new Set(turns.map((turn) => turn.dimensions.service)).size);
  for (const { service, overBudget, latencyMs } of services) {
    const own = turns.filter((turn) => (turn.dimensions.service ?? "") === service);
    expect([overBudget, latencyMs]).toEqual([own.filter(isOver).length, spreadOf(own.map((turn) => turn.latencyMs))]);
  }
  const under = (ms) => ({ underMs: ms, turns: count(({ latencyMs }) => latencyMs !== null && latencyMs < ms) });
  expect(tiers).toEqual([100, 250, 500, 800].map(under));

  const { bucketMs, bandStartsMs, points } = await server.get("heatmap");
  for (const point of points) {
    const here = turns.filter(({ at }) => at >= point.at && Date.parse(at) < Date.parse(point.at) + bucketMs);
    const latencies = here.map((turn) => turn.latencyMs).filter((ms) => ms !== null);
    const inBand = (start, band) => latencies.filter((ms) => ms >= start && !(ms >= bandStartsMs[band + 1])).length;
    expect(point.turns).toEqual(bandStartsMs.map(inBand));
    expect(point.unanswered).toBe(here.filter((turn) => turn.outcome === "unanswered").length);
  }
  expect(points.flatMap((point) => point.turns).reduce((a, b) => a + b)).toBe(under(Infinity).turns);
});

it("scales traffic by each service's sample rate, and counts only calls that may still be going on", async () => {
  const { period } = await server.get(`overview?${minutes(0, 10)}`);
  // The sampled calls of 12:09:00 and 12:09:30 stand for ten each. Of the plain ones, four have ended.
  expect(period).toMatchObject({ turns: 25, turnsPerSecond: 205 / 600, callsInProgress: 21, overBudget: 4 });
  expect((await server.get(`overview?${minutes(0, 10)}&service=plain`)).period.callsInProgress).toBe(1);
  expect((await server.get(`overview?${minutes(0, 12)}`)).period.callsInProgress).toBe(0);
  expect((await server.get(`overview?${minutes(0, 10)}&budget=default`)).period.overBudget).toBe(24);
});

it("spreads no rate over the time before the data begins", async () => {
  const { period } = await server.get(`overview?${minutes(-60, 10)}&service=sampled`);
  expect(period).toMatchObject({ from: iso(NOON - 10 * MINUTE), turnsPerSecond: 300 / 1200 });
  const { bucketMs, points } = await server.get(`overview/traffic?${minutes(-2, 1)}&service=sampled`);
  const busy = points.filter((point) => point.turnsPerSecond !== 0);
  expect([bucketMs, ...busy.map((point) => point.turnsPerSecond)]).toEqual([5000, 2, 2, 2, 2]);
});

it("compares only with a period that the data covers", async () => {
  const before = (range) => server.get(`overview/before?service=sampled&${range}`);
  expect((await before(minutes(0, 10))).period).toMatchObject({
    turns: 10,
    latencyMs: { p50: 250 },
    turnsPerSecond: 100 / 600,
  });
  expect(await before(minutes(0, 11))).toEqual({ period: null, missing: "partial" });
  expect(await before(minutes(30, 40))).toEqual({ period: null, missing: "no_turns" });
  expect(await before("")).toEqual({ period: null, missing: "no_start" });
});

it("judges each service by its last minutes, whatever the range and outcome asked for", async () => {
  expect(await server.get("overview/now?service=sampled")).toMatchObject({ state: "unknown", findings: [] });
  const atMs = Date.now() - 5000;
  await send(
    server,
    calls(30, 1000, { service: "fine", atMs, latencyMs: 300 }),
    calls(30, 1000, { service: "fine", atMs: atMs - 6 * MINUTE, latencyMs: 2500 }),
    calls(4, 1000, { service: "support", atMs, latencyMs: 1900 }),
    calls(4, 1000, { service: "sampled", atMs, latencyMs: 800 }),
    calls(3, 1000, { service: "down", atMs, latencyMs: null }),
    calls(21, MINUTE / 2, { service: "dead", atMs: atMs - 10 * MINUTE, latencyMs: 300 }),
    calls(12, 5 * MINUTE, { service: "sleepy", atMs: atMs - 10 * MINUTE, latencyMs: 300 }),
  );
  const { state, findings } = ROUTES.now.reply.parse(await server.get(`overview/now?${minutes(0, 1)}&outcome=clean`));
  expect([state, ...findings.map(({ text }) => text)]).toEqual([
    "trouble",
    "down gave no answer to 3 of 3 turns in the last 5 minutes.",
    "Data from dead has stopped: nothing for 10 minutes, after 21 calls in the 10 minutes before.",
    "support was over its 1,500 ms budget in 4 of 4 turns in the last 5 minutes; the worst stage is LLM.",
  ]);
  expect((await server.get("overview/now?service=fine")).state).toBe("healthy");
  expect((await server.get("overview/now?service=sleepy")).sentence).toBe("No turns have arrived for 10 minutes.");
});

it("judges a service with no budget by its own usual latency, and by dead air while it has none", async () => {
  const atMs = Date.now() - 5000;
  const usually = (service, latencyMs) => calls(20, 1000, { service, atMs: atMs - 60 * MINUTE, latencyMs });
  const lately = (service, latencyMs) => calls(4, 1000, { service, atMs, latencyMs });
  await send(
    server,
    ...[usually("steady", 1100), lately("steady", 1200), usually("worse", 600), lately("worse", 1200)],
    ...[lately("new", 1900), lately("hung", 2100)],
  );
  const sentenceOf = async (service) => (await server.get(`overview/now?service=${service}`)).sentence;
  expect(await sentenceOf("steady")).toBe("Nothing stands out now, in 4 measured turns in the last 5 minutes.");
  expect(await sentenceOf("worse")).toMatch(/^worse took over 900 ms in 4 of 4 turns/);
  expect(await sentenceOf("new")).toMatch(/^Nothing stands out/);
  expect(await sentenceOf("hung")).toMatch(/^hung took over 2,000 ms in 4 of 4 turns/);
});

it("gives stage means over time that add up to the mean latency", async () => {
  const { points } = await server.get(`series/stages?${minutes(9, 10)}&service=plain`);
  expect(points.filter(({ measured }) => measured > 0).map(({ meanMs }) => meanMs.llm)).toEqual([501, 501, 501, 501]);

  const measured = (await server.allTurns("source=pipecat")).filter(({ latencyMs }) => latencyMs !== null);
  const series = await server.get("series/stages?source=pipecat");
  const totalMs = sum(series.points.map((point) => point.measured * sum(Object.values(point.meanMs))));
  expect(totalMs).toBeCloseTo(sum(measured.map(({ latencyMs }) => latencyMs)));
});

describe("an edited budget", () => {
  const edit = async (method, query, budget?) => {
    const json = budget && { headers: { "content-type": "application/json" }, body: JSON.stringify({ budget }) };
    return (await fetch(`${server.url}/api/v1/budgets?${query}`, { method, ...json })).json();
  };

  it.each([
    ["service=support", { totalMs: 100, stagesMs: { llm: 101 } }, "add up to more"],
    ["service=support", { totalMs: 100, stagesMs: { thinking: 1 } }, "budget"],
    ["service=support", "generous", "use one of"],
    ["", "cascade", "name one service"],
  ])("is refused for %s with %j", async (query, budget, message) => {
    expect((await edit("PUT", query, budget)).error.message).toContain(message);
  });

  it("wins over the file everywhere, survives a restart, and can be taken back", async () => {
    const [{ id }] = await server.allTurns("service=support");
    const totals = async () => [
      (await server.get("overview?service=support")).services[0].budgetMs,
      (await server.get("breakdown?service=support")).breakdown.budget.totalMs,
      (await server.get(`turns/${id}`)).budget.totalMs,
    ];
    expect(await edit("PUT", "service=support", { totalMs: 900, stagesMs: { llm: 400 } })).toMatchObject({
      origin: "edited",
      fileBudget: { totalMs: 1500 },
    });
    await server.stop();
    server = await serve(directory, "--config", config);
    expect(await totals()).toEqual([900, 900, 900]);
    expect((await edit("DELETE", "service=support")).origin).toBe("file");
    expect(await totals()).toEqual([1500, 1500, 1500]);
  });
});
