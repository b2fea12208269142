import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { pino } from "pino";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { removeSimulated } from "../../db/upkeep/simulated";
import { sloSchema } from "../../lib/slo/slo";
import { startAlerting } from "../../runtime/alerting";
import { alerting, forgetAlerts, latencySlo, MINUTE } from "../../testing/alerting";
import { cleanUp, scratchFolder } from "../../testing/command";
import { ORIGIN_MS } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { alertHandlers } from "../routes/alerts/handlers";
import { previewOf, reportOn } from "../routes/slo/reports";

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
});
afterEach(async () => {
  vi.restoreAllMocks();
  await forgetAlerts(db);
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

/** Calls of six turns, five seconds apart, which start in this minute. */
const calls = (name, count, minute, waitMs, dimensions = {}, ends = true) =>
  Array.from({ length: count * 6 }, (_, number) => {
    const [call, turn] = [Math.floor(number / 6), number % 6];
    const atMs = minute * MINUTE + call * 100 + turn * 5000;
    return madeUpTurn(`${name}-${call}`, atMs, waitMs, dimensions, { endsCall: ends && turn === 5 });
  });
const withSlo = (more = {}) => alerting(db, { slos: [latencySlo(more)] });
const eventsOf = async (run) => (await run.told()).map(({ event }) => event);

it.each([
  ["a load test whose calls all ended", true, []],
  ["agents that never report an end", false, ["opened"]],
])("tells a sudden stop from an outage: %s", async (_, ends, events) => {
  await storeTurns(
    db,
    [0, 3, 6].flatMap((minute) => calls(minute, 20, minute, 300, { service: "support" }, ends)),
  );
  const run = withSlo();
  for (const minute of [6.5, 8]) await run.evaluate(minute);
  expect(await eventsOf(run)).toEqual(events);
});

it("gives calls that start together after a lull time to be answered", async () => {
  const greeting = { initiator: "agent" as const, latencyMs: null, outcome: null, endsCall: false };
  const greeted = ["a", "b", "c", "d"].map((call) => madeUpTurn(call, 4 * MINUTE, 0, { service: "support" }, greeting));
  await storeTurns(db, [
    ...calls("early", 20, 0, 300, { service: "support" }),
    ...calls("last", 1, 2, 300, { service: "support" }),
    ...greeted,
  ]);
  const run = withSlo();
  const states = [];
  for (const minute of [1, 4.1, 4.6]) states.push((await run.at(minute)).state);
  expect(states).toEqual(["ok", "ok", "firing"]);
});

it("takes no backlog for an outage while its answers are still arriving", async () => {
  const run = withSlo();
  for (const minute of [8, 9, 9.75]) await run.evaluate(minute);
  const states = [];
  for (const step of [0, 1, 2]) {
    if (step < 2) await storeTurns(db, calls(step, 8, 2 + step / 4, 300, { service: "support" }, false));
    states.push((await run.at(10 + step / 4)).state);
  }
  expect(states).toEqual(["ok", "ok", "firing"]);
});

describe("the cause of an early page", () => {
  const causeOf = async (turns, more = {}, minute = 2) => {
    await storeTurns(db, turns);
    return (await withSlo(more).at(minute)).cause;
  };

  it("is a release whose first four calls are all slow", async () => {
    const turns = [...calls("old", 20, 0, 400, { version: "1" }), ...calls("new", 4, 1, 1500, { version: "2" })];
    expect(await causeOf(turns)).toEqual({
      text: "The likely cause is “Version: 2”. The LLM stage got slower: its P50 is 1,500 ms, against the usual 400 ms. That affected 4 calls. It first appeared just as the change began.",
      stage: "llm",
      dimension: { name: "version", value: "2" },
    });
  });

  it("is a canary that slows its neighbours too, and not the tag that they share", async () => {
    const [slow, quick] = [1500, 400].map((ms) => calls("beside", 4, 1, ms, { version: "1", "tag.run": "b" }));
    const turns = [
      ...calls("old", 20, 0, 400, { version: "1", "tag.run": "a" }),
      ...calls("canary", 4, 1, 1500, { version: "2", "tag.run": "b" }),
      ...slow.map((turn, at) => (at % 2 ? turn : quick[at])),
    ];
    expect((await causeOf(turns)).dimension).toEqual({ name: "version", value: "2" });
  });

  // Three bad calls among ten fall within a given four with a chance of 1 in 30.
  it.each(["latency", "errors"])("is not what three bad calls happen to share, for %s", async (type) => {
    const bad = calls("bad", 3, 1, 1500, { region: "eu" }).map((turn) => ({ ...turn, failed: true }));
    const turns = [...bad, ...calls("eu", 1, 0, 400, { region: "eu" }), ...calls("us", 6, 0, 400, { region: "us" })];
    expect(await causeOf(turns, type === "errors" ? { indicator: { type } } : {})).toMatchObject({ dimension: null });
  });

  it("is not a release that ran well until the trouble began", async () => {
    const turns = [
      ...calls("old", 60, 0, 700, { version: "1" }),
      ...calls("new", 60, 10, 700, { version: "2" }),
      ...calls("late", 15, 20, 900, { version: "2" }),
    ];
    expect(await causeOf(turns, {}, 21)).toMatchObject({ stage: "llm", dimension: null });
  });

  it("is completed as calls come, and nobody is paged again", async () => {
    const run = withSlo();
    await storeTurns(db, [...calls("old", 20, 0, 400, { version: "1" }), ...calls("a", 2, 1, 1500, { version: "2" })]);
    expect((await run.at(1.5)).cause).toMatchObject({ stage: "llm", dimension: null });
    await storeTurns(db, calls("b", 6, 1.5, 1500, { version: "2" }));
    await expect.poll(async () => (await run.at(2)).cause.dimension).toEqual({ name: "version", value: "2" });
    expect(await eventsOf(run)).toEqual(["opened"]);
  });

  it("is corrected when more calls show a better one", async () => {
    const run = withSlo();
    const [old, next] = [{ version: "1" }, { version: "2" }];
    await storeTurns(db, [...calls("old", 20, 0, 400, old), ...calls("a", 5, 1, 1500, { ...old, region: "eu" })]);
    expect((await run.at(1.5)).cause.dimension).toEqual({ name: "region", value: "eu" });
    await storeTurns(db, [...calls("b", 30, 1.5, 1500, next), ...calls("c", 30, 1.5, 400, { ...old, region: "eu" })]);
    await expect.poll(async () => (await run.at(2)).cause.dimension).toEqual({ name: "version", value: "2" });
  });
});

it("ends an incident on simulated calls when they are removed, also across a restart", async () => {
  await storeTurns(db, calls("tried", 3, 0, 2000, { simulated: "true" }));
  for (const minute of [1, 60]) expect((await withSlo().at(minute)).state).toBe("firing");
  await removeSimulated(db);
  const run = withSlo();
  expect((await run.at(61)).state).toBe("no_data");
  expect(await run.incidents()).toMatchObject([{ resolution: "simulated" }]);
  expect(await eventsOf(run)).toEqual(["opened", "resolved"]);
});

it("closes on request an incident that has no data, pages no more for it, and pages for new trouble", async () => {
  const run = withSlo();
  const close = async (id, minute) => {
    const clock = vi.spyOn(Date, "now").mockReturnValue(ORIGIN_MS + minute * MINUTE);
    const handlers = alertHandlers({ db: db.read, settings: run.settings } as never);
    return Promise.resolve(handlers.closeIncident({ id }, undefined as never)).finally(() => clock.mockRestore());
  };
  await storeTurns(db, calls("retired", 8, 0, 300, { service: "old" }, false));
  await run.evaluate(0.5);
  const { incident } = await run.at(2);
  expect(await run.at(3)).toMatchObject({ state: "firing", canClose: true });
  await close(incident.id, 3);
  for (const minute of [3.25, 3.5]) expect((await run.at(minute)).state).not.toBe("firing");
  await storeTurns(db, calls("slow", 3, 4, 2000, { service: "new" }));
  await expect(close((await run.at(5)).incident.id, 5)).rejects.toThrow("only while its alert has no data");
  expect(await eventsOf(run)).toEqual(["opened", "resolved", "opened"]);
});

it("has no data on queue time where no turn reports one, however many go unanswered", async () => {
  const lost = { latencyMs: null, answered: false, waitedMs: 5000, outcome: "unanswered" as const };
  await storeTurns(db, [...calls("a", 9, 0, 400), ...calls("b", 2, 0, 0).map((turn) => ({ ...turn, ...lost }))]);
  expect((await withSlo({ indicator: { type: "queue", thresholdMs: 200 } }).at(1)).state).toBe("no_data");
});

it("stops the heartbeat while evaluations fail, and takes it up again", async () => {
  let [beats, failures] = [0, 0];
  const receiver = createServer((_, reply) => reply.end(String((beats += 1))));
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(receiver.address() as AddressInfo).port}`;
  const { settings } = alerting(db, { slos: [latencySlo()], alerting: { interval: "100ms", heartbeat: { url } } });
  const rows = db.read.rows.bind(db.read);
  const failing = vi.spyOn(db.read, "rows").mockImplementation((row, query) => {
    if (!query.text.includes("FROM turns")) return rows(row, query);
    failures += 1;
    return Promise.reject(new Error("no memory"));
  });
  const closers = [];
  const running = { db: { alerts: db.read }, settings: { ...settings, channels: [] }, log: pino({ level: "silent" }) };
  startAlerting({ ...running, onClose: (close) => closers.unshift(close) } as never, "");
  try {
    await expect.poll(() => failures).toBeGreaterThan(3);
    expect(beats).toBe(0);
    failing.mockRestore();
    await expect.poll(() => beats).toBeGreaterThan(0);
  } finally {
    for (const close of closers) await close();
    receiver.close();
  }
});

it.each(["1h", "1d"])("counts a window of %s once, to the millisecond, for a page and a preview", async (window) => {
  const everyMs = window === "1h" ? 7000 : 167_000;
  const turns = Array.from({ length: 600 }, (_, at) => madeUpTurn("call", at * everyMs, at % 7 === 0 ? 900 : 400));
  await storeTurns(db, turns);
  const nowMs = ORIGIN_MS + 590 * everyMs + 123;
  const fromMs = nowMs - (window === "1h" ? 60 : 1440) * MINUTE;
  const slo = sloSchema.parse(latencySlo({ window }));
  const inside = turns.filter(({ at }) => Date.parse(at) >= fromMs && Date.parse(at) < nowMs);
  const reads = vi.spyOn(db.read, "rows");
  const preview = await previewOf(db.read, slo, withSlo().settings.alerting, nowMs);
  const counts = reads.mock.calls.filter(([, { text }]) => text.includes("AS bad"));
  const spansMs = counts.map(([, { text }]) => {
    const [from, to] = text.match(/\d{13}/g).map(Number);
    return to - Math.max(from, fromMs);
  });
  expect(spansMs.filter((ms) => ms > 10 * MINUTE)).toHaveLength(1);
  for (const { standing, points, bucketMs } of [preview, await reportOn(db.read, slo, nowMs)]) {
    expect(standing).toMatchObject({ total: inside.length, firstTurnAt: inside[0].at });
    for (const { at, total, bad } of points) {
      const own = inside.filter((turn) => Math.floor(Date.parse(turn.at) / bucketMs) * bucketMs === Date.parse(at));
      expect([total, bad]).toEqual([own.length, own.filter(({ latencyMs }) => latencyMs === 900).length]);
    }
  }
});
