import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { Random } from "../../pipeline/random";
import { alerting, forgetAlerts, latencySlo, MINUTE, minuteOfTime } from "../../testing/alerting";
import { brokenCall, exportedMs } from "../../testing/broken-calls";
import { cleanUp, scratchFolder } from "../../testing/command";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { newBuilder, store } from "../../testing/storage";

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

describe.each(["pipecat", "livekit"] as const)("with four %s calls at a time", (framework) => {
  const FAULTS = ["hung LLM", "dead recogniser", "killed agents", "none"] as const;
  let incidents;

  beforeAll(async () => {
    await forgetAlerts(db);
    const starts = Array.from({ length: 21 }, (_, call) => (call - 12) * 10_000);
    // With no fault, callers just stop ringing.
    const spans = FAULTS.flatMap((fault) =>
      starts
        .filter((startMs) => fault !== "none" || startMs < -40_000)
        .flatMap((startMs) => brokenCall(framework, fault, fault, startMs)),
    );
    // No burn rate can fire on these, so what does is the outage alone.
    const loose = { indicator: { type: "latency", thresholdMs: 60_000 } };
    const run = alerting(db, { slos: FAULTS.map((name) => latencySlo({ name, ...loose, filter: { service: name } })) });
    const builder = newBuilder(db);
    for (let [sentMs, nowMs] = [-Infinity, -15_000]; nowMs <= 120_000; sentMs = nowMs, nowMs += 15_000) {
      await store(
        db,
        spans.filter((span) => exportedMs(span) > sentMs && exportedMs(span) <= nowMs),
      );
      await builder.catchUp();
      await run.evaluate(nowMs / MINUTE);
    }
    await builder.stop();
    incidents = await run.incidents();
  });

  it.each([
    ["hung LLM", "llm"],
    ["dead recogniser", "asr"],
    ["killed agents", null],
  ])("pages for %s within two minutes", (fault, stage) => {
    const own = incidents.filter(({ slo }) => slo === fault);
    expect(own).toMatchObject([{ severity: "page", cause: { stage, dimension: { name: "service", value: fault } } }]);
    expect(minuteOfTime(own[0].openedAt)).toBeGreaterThan(0);
    expect(minuteOfTime(own[0].openedAt)).toBeLessThanOrEqual(2);
    expect(own[0].exampleTurnIds).toHaveLength(3);
  });

  it("stays calm when the calls simply end", () => {
    expect(incidents.filter(({ slo }) => slo === "none")).toEqual([]);
  });
});

/** A turn every ten seconds. */
const call = (name, fromMs, turns, ends, service = "support") =>
  Array.from({ length: turns }, (_, turn) =>
    madeUpTurn(name, fromMs + turn * 10_000, 300, { service }, { endsCall: ends && turn === turns - 1 }),
  );

it("takes none of a small service's lulls for an outage, though one call in ten never ends", async () => {
  await forgetAlerts(db);
  const random = new Random(7);
  const turns = [];
  for (let ms = 0; ms < 240 * MINUTE; ms += Math.round(random.exponential(2 * MINUTE)))
    turns.push(...call(`call-${ms}`, ms, Math.ceil(random.between(1, 12)), random.between(0, 1) > 0.1));
  await storeTurns(db, turns);
  const minutes = turns.map(({ at }) => minuteOfTime(at) as number).sort((a, b) => a - b);
  const lulls = minutes.filter((minute, position) => minutes[position + 1] - minute > 1.5);
  expect(lulls.length).toBeGreaterThan(25);
  const run = alerting(db, { slos: [latencySlo()] });
  for (const minute of [0, ...lulls]) await run.evaluate(minute + 1.5);
  expect(await run.incidents()).toEqual([]);
});

it("pages once for a busy service that stops dead, and holds until that one answers again", async () => {
  await forgetAlerts(db);
  const busy = Array.from({ length: 120 }, (_, number) => call(`call-${number}`, number * 3000, 1, false));
  await storeTurns(db, [...busy.flat(), ...call("other", 0, 6 * 60, true, "sales")]);
  const run = alerting(db, { slos: [latencySlo(), latencySlo({ name: "errors", indicator: { type: "errors" } })] });
  const states = async (minute) =>
    run.evaluate(minute).then(async () => (await run.alerts(minute)).map((one) => one.state));
  expect(await states(6)).toEqual(["ok", "ok"]);
  expect(await states(7.5)).toEqual(["ok", "firing"]);
  for (const minute of [30, 40]) expect(await states(minute)).toEqual(["ok", "firing"]);
  await storeTurns(db, call("back", 45 * MINUTE, 60, true));
  expect(await states(46)).toEqual(["ok", "firing"]);
  expect(await states(51)).toEqual(["ok", "ok"]);
  expect((await run.told()).map(({ event }) => event)).toEqual(["opened", "resolved"]);
});

it("does not take its own downtime for an outage", async () => {
  await forgetAlerts(db);
  await storeTurns(
    db,
    ["a", "b", "c", "d", "e", "f"].flatMap((name) => call(name, 0, 12, false)),
  );
  const run = alerting(db, { slos: [latencySlo()] });
  expect((await run.at(5)).state).toBe("ok");
  expect((await run.at(6.5)).state).toBe("firing");
});
