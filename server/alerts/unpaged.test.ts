// Ways in which trouble could go untold.
import { afterAll, afterEach, beforeAll, expect, it } from "vitest";
import { saveSilence } from "../../db/alerts/incidents";
import { openDatabase } from "../../db/clickhouse/database";
import { insertEngineSamples } from "../../db/engines/samples";
import { saveCheckpoint } from "../../db/spans/checkpoints";
import { saveSkew } from "../../db/spans/clock-skews";
import { alertKey } from "../../lib/alerts/incident";
import { recordOf } from "../../lib/base/collections";
import { INCREASES, LEVELS } from "../../lib/engines/sample";
import { sloSchema } from "../../lib/slo/slo";
import { alerting, forgetAlerts, latencySlo, MINUTE } from "../../testing/alerting";
import { cleanUp, scratchFolder } from "../../testing/command";
import { ORIGIN_MS, turn } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { store } from "../../testing/storage";
import { channelHandlers } from "../routes/alerts/channel-handlers";
import { storeSlo } from "../routes/slo/slos";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
afterEach(() => forgetAlerts(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

/** Twenty turns a minute. */
const play = (from, to, waitMs, dimensions = { service: "support" }) =>
  storeTurns(
    db,
    Array.from({ length: 20 * (to - from) }, (_, at) =>
      madeUpTurn(`${from}-${at}`, from * MINUTE + at * 3000, waitMs, dimensions),
    ),
  );

it("pages for each engine that goes down, and blames none that is back", async () => {
  const rules = [{ name: "down", type: "engine_down", for: "0s", channels: ["oncall"] }];
  const run = alerting(db, { engines: [{ name: "a" }, { name: "b" }], alerting: { resolveAfter: "0s", rules } });
  const shown = [];
  for (const [minute, down] of ["", "a", "ab", "b", ""].entries()) {
    const samples = ["a", "b"].map((pool) => ({
      ...recordOf([...LEVELS, ...INCREASES], () => null),
      ...{ atMs: ORIGIN_MS + minute * MINUTE, intervalMs: 5000, pool, replica: "r", model: "", kind: "vllm" },
      downReason: down.includes(pool) ? "It refused." : null,
    }));
    await insertEngineSamples(db.build, samples);
    await run.evaluate(minute);
    shown.push((await run.alerts(minute)).map(({ state, cause }) => cause?.dimension.value ?? state).join());
    // A silence on one must not mute the other.
    if (minute === 1) await saveSilence(db.build, alertKey((await run.incidents())[0]), ORIGIN_MS + 60 * MINUTE);
  }
  expect(shown).toEqual(["ok", "a", "a,b", "b", "ok"]);
  const told = await run.told();
  expect(
    told.map(({ event, dashboardUrl }) => `${event} ${new URL(dashboardUrl).searchParams.get("_engine")}`),
  ).toEqual([...["opened a", "opened b"], ...["resolved a", "resolved b"]]);
});

it("tells every channel of an SLO whose own was renamed, and shows that one as failing", async () => {
  await storeSlo(db.build, sloSchema.parse(latencySlo({ channels: ["pager"] })));
  const run = alerting(db, {});
  await play(0, 5, 900);
  expect(await run.at(5)).toMatchObject({ state: "firing", problem: expect.stringContaining('no channel "pager"') });
  expect([await run.told("oncall"), await run.told("chat")]).toMatchObject([
    [{ event: "opened" }],
    [{ event: "opened" }],
  ]);
  const { channels } = await channelHandlers({ db: db.read, settings: run.settings }).channels();
  expect(channels.at(-1)).toMatchObject({ name: "pager", health: "failing" });
});

it("raises a ticket for an SLO that matches nothing while turns flow, until something matches", async () => {
  const run = alerting(db, { slos: [latencySlo({ filter: { service: "suport" } })] });
  expect(await run.at(0), "with no traffic").toMatchObject({ state: "no_data", problem: null });
  await play(0, 10, 400);
  expect(await run.at(1)).toMatchObject({ state: "no_data", problem: expect.stringContaining("suport") });
  expect(await run.at(6)).toMatchObject({ state: "firing", severity: "ticket" });
  await play(7, 20, 400, { service: "suport" });
  await run.evaluate(10);
  expect(await run.at(15)).toMatchObject({ state: "ok", problem: null });
  await play(200, 210, 400);
  expect(await run.at(210), "a quiet service is not broken").toMatchObject({ state: "no_data", problem: null });
  expect((await run.told()).map(({ event }) => event)).toEqual(["opened", "resolved"]);
});

it("calls a rule broken as it does an SLO, and names one mistyped value among several", async () => {
  const rule = { name: "rule", type: "threshold", indicator: latencySlo().indicator, rate: 0.1 };
  const rules = [
    { ...rule, filter: { service: "suport" } },
    { name: "release", type: "release", filter: { service: "suport" } },
  ];
  const run = alerting(db, { slos: [latencySlo({ filter: { service: ["support", "sails"] } })], alerting: { rules } });
  for (const minute of [0, 6, 20]) {
    await play(minute, minute + 1, 400);
    await run.evaluate(minute + 1);
  }
  const broken = { severity: "ticket", problem: expect.stringContaining("suport") };
  expect(await run.alerts(21)).toMatchObject([
    { state: "ok", problem: expect.stringContaining("sails") },
    broken,
    broken,
  ]);
});

it("calls a stored SLO broken whose dimension has left the file, though old turns still have it", async () => {
  await storeSlo(db.build, sloSchema.parse(latencySlo({ filter: { client: "acme" } })));
  await play(0, 1, 400, { client: "acme" });
  await play(200, 201, 400, { tenant: "acme" });
  const run = alerting(db, { dimensions: { tenant: "app.client" } });
  expect((await run.at(201)).problem).toContain("has no dimension client");
});

it.each([3 * 60, -8 * 60])("takes an agent whose clock is off by %i minutes for quiet only once it is", async (off) => {
  const run = alerting(db, { alerting: { rules: [{ name: "quiet", type: "quiet", for: "2m" }] } });
  await play(off, off + 5, 400);
  const skew = { service: "support", instance: null, offsetMs: off * MINUTE, seenAtMs: ORIGIN_MS + 5 * MINUTE };
  await saveSkew(db.build, skew);
  await run.evaluate(1);
  expect([(await run.at(5)).state, (await run.at(8)).state]).toEqual(["ok", "firing"]);
});

it.each([3 * 60, -8 * 60])("pages on the turns of an agent whose clock is off by %i minutes", async (off) => {
  const rule = { name: "rule", type: "threshold", indicator: latencySlo().indicator, rate: 0.1, for: "0s" };
  const run = alerting(db, { slos: [latencySlo({ window: "1d" })], alerting: { rules: [rule] } });
  await play(off, off + 5, 900);
  await saveSkew(db.build, {
    service: "support",
    instance: null,
    offsetMs: off * MINUTE,
    seenAtMs: ORIGIN_MS + 5 * MINUTE,
  });
  await run.evaluate(5);
  const paging = { severity: "page", problem: expect.stringContaining(off > 0 ? "3 hours ahead" : "8 hours behind") };
  expect(await run.alerts(5)).toMatchObject([paging, paging]);
});

it("says when the builder is a minute behind", async () => {
  const run = alerting(db, { slos: [latencySlo()] });
  await saveCheckpoint(db.build, ORIGIN_MS - 60 * MINUTE);
  await store(db, turn({ audio: [500, 900] }), ORIGIN_MS);
  expect((await run.at(0.2)).problem, "after an idle hour").toBeNull();
  expect((await run.at(1)).problem).toContain("The builder is 60 seconds behind");
  await saveCheckpoint(db.build, ORIGIN_MS);
  expect((await run.at(2)).problem).toBeNull();
});

it("goes on with `for` and `resolveAfter` after a restart", async () => {
  const rule = { name: "slow", type: "threshold", indicator: latencySlo().indicator, rate: 0.1, for: "5m" };
  await play(0, 7, 900);
  await play(7, 15, 400);
  const states = [];
  for (const minute of [1, 4, 6, 9, 12, 14])
    states.push((await alerting(db, { alerting: { rules: [rule] } }).at(minute)).state);
  expect(states).toEqual(["pending", "pending", "firing", "firing", "firing", "ok"]);
});

it("does not mute an SLO with the silence of one that had its name", async () => {
  await saveSilence(db.build, alertKey({ slo: "latency", kind: "slo" }), ORIGIN_MS + 60 * MINUTE);
  await alerting(db, {}).evaluate(0);
  await play(0, 5, 900);
  const run = alerting(db, { slos: [latencySlo()] });
  await run.evaluate(5);
  expect(await run.told()).toMatchObject([{ event: "opened" }]);
});
