import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { saveSilence } from "../../db/alerts/incidents";
import { openDatabase } from "../../db/clickhouse/database";
import { insertEngineSamples } from "../../db/engines/samples";
import { sloCounts } from "../../db/queries/slo/counts";
import { revisionOf, writeRevisions } from "../../db/turns/rows";
import { recordOf } from "../../lib/base/collections";
import { INCREASES, LEVELS } from "../../lib/engines/sample";
import { sloSchema } from "../../lib/slo/slo";
import { STAGES } from "../../lib/turns/turn";
import { alerting, forgetAlerts, latencySlo, MINUTE } from "../../testing/alerting";
import { cleanUp, scratchFolder } from "../../testing/command";
import { ORIGIN_MS } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { removeSlo, storeSlo } from "../routes/slo/slos";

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

/** Twenty turns a minute, each a call of its own. */
const traffic = (from, to, waitMs, dimensions = {}, more = {}) =>
  Array.from({ length: (to - from) * 20 }, (_, number) =>
    madeUpTurn(`${from}-${number}-${waitMs}`, from * MINUTE + number * 3000, waitMs + (number % 20), dimensions, more),
  );
const play = (...stretch: Parameters<typeof traffic>) => storeTurns(db, traffic(...stretch));
const withSlo = (more = {}) => alerting(db, { slos: [latencySlo(more)], alerting: { outages: false } });
const eventsOf = async (run, channel?) => (await run.told(channel)).map(({ event }) => event);

/** Fails the reads whose SQL matches. */
function failReads(pattern) {
  const rows = db.read.rows.bind(db.read);
  return vi
    .spyOn(db.read, "rows")
    .mockImplementation((row, query) =>
      pattern.test(query.text) ? Promise.reject(new Error("no memory")) : rows(row, query),
    );
}

it("counts turns without an answer against every indicator that they could flatter", async () => {
  const silent = (more) => ({
    ...{ latencyMs: null, answerMs: null, answered: false, outcome: null, stagesMs: recordOf(STAGES, () => null) },
    ...more,
  });
  const overlap = (kind, stopMs) => ({ overlaps: [{ kind, stopMs, detectMs: null, strategy: null }] });
  const turns = [
    [800, { queueMs: 800, ...overlap("barge_in", 800) }],
    [801, { queueMs: 801, ...overlap("barge_in", 801) }],
    [300, { answerMs: null, longestSilenceMs: 4000, outcome: "dead_air", ...overlap("missed", null) }],
    [0, silent({ waitedMs: 900 })],
    [0, silent({ waitedMs: 1001, abandonedStage: "tts" })],
    [0, silent({ waitedMs: null, failed: true, abandonedStage: "llm" })],
    [0, silent({ waitedMs: 5000, outcome: "unanswered" })],
    [0, silent({ answered: null })],
  ];
  await storeTurns(
    db,
    turns.map(([waitMs, more], at) => madeUpTurn("call", at, waitMs as number, {}, more as object)),
  );
  const badOf = async (type, more = {}) => {
    const { bad, total } = await sloCounts(db.read, { type, thresholdMs: 800, ...more }, {});
    return `${bad}/${total}`;
  };
  expect(await badOf("latency")).toBe("4/6");
  expect(await badOf("latency", { thresholdMs: 1500 })).toBe("2/5");
  expect(await badOf("answer")).toBe("5/6");
  expect(await badOf("stage", { stage: "llm" })).toBe("3/5");
  expect(await badOf("stage", { stage: "transport" })).toBe("0/0");
  expect(await badOf("queue")).toBe("1/2");
  expect(await badOf("barge_in_stop")).toBe("2/3");
  expect(await badOf("accuracy")).toBe("2/4");
  expect(await badOf("errors")).toBe("2/8");
});

describe("an SLO", () => {
  it("is listed at once, and is never ok without data or an evaluator", async () => {
    const run = withSlo();
    expect(await run.alerts(0)).toMatchObject([{ slo: "latency", state: "no_data", severity: null }]);
    expect((await run.at(0)).state).toBe("no_data");
    await play(0, 1, 400);
    expect(await run.at(1)).toMatchObject({ state: "ok", problem: null });
    expect(await run.alerts(2.1)).toMatchObject([
      { state: "no_data", problem: expect.stringContaining("last evaluated") },
    ]);
    expect((await run.at(32)).state).toBe("no_data");
  });

  it("counts late and revised turns, and reads no minute that has not changed", async () => {
    const run = withSlo();
    await play(0, 1, 400);
    await play(299, 300, 400);
    await run.evaluate(300);
    // The builder may go on writing to a minute for as long as its notice lasts.
    vi.spyOn(performance, "now").mockReturnValue(performance.now() + 16_000);
    await run.evaluate(300.1);
    const reads = vi.spyOn(db.read, "rows");
    await run.evaluate(300.25);
    expect(reads.mock.calls.filter(([, query]) => query.text.includes("turns FINAL"))).toEqual([]);

    const late = traffic(100, 101, 2000).slice(0, 4);
    await storeTurns(db, late);
    expect((await run.at(300.5)).state).toBe("pending");
    const mended = late.map((turn) => ({ ...turn, latencyMs: 400 }));
    await writeRevisions(
      db.build,
      mended.map((turn) => revisionOf(turn, 2)),
    );
    expect((await run.at(300.75)).state).toBe("ok");
    await play(100, 101, 2000);
    expect(await run.at(301)).toMatchObject({ state: "firing", severity: "ticket" });
  });

  it("keeps firing through a failed query, and says so", async () => {
    const run = withSlo();
    await play(0, 1, 2000);
    await run.evaluate(1);
    await play(1, 60, 400);
    failReads(/FROM turns/);
    for (const minute of [50, 60]) await expect(run.evaluate(minute)).rejects.toThrow("no memory");
    expect(await run.alerts(60)).toMatchObject([{ state: "firing", problem: "Its evaluation failed: no memory" }]);
  });

  it("pages though the cause cannot be found", async () => {
    const run = withSlo();
    await play(0, 1, 2000);
    failReads(/groupArrayArray/);
    await run.evaluate(1);
    expect(await run.told()).toMatchObject([{ event: "opened", severity: "page", cause: null }]);
  });

  it.each(["outbox", "incidents"])("pages exactly once after a crash as %s was next written", async (table) => {
    await play(0, 1, 2000);
    const insert = db.read.insert.bind(db.read);
    let writes = 0;
    const crash = vi
      .spyOn(db.read, "insert")
      .mockImplementation((...row) =>
        writes++ > 0 && row[0] === table ? Promise.reject(new Error("killed")) : insert(...row),
      );
    await expect(withSlo().evaluate(1)).rejects.toThrow("killed");
    crash.mockRestore();
    const restarted = withSlo();
    for (const minute of [1.5, 2]) await restarted.evaluate(minute);
    expect(await eventsOf(restarted)).toEqual(["opened"]);
    expect(await restarted.incidents()).toHaveLength(1);
  });

  it("follows edits while it fires", async () => {
    const run = alerting(db, { alerting: { outages: false } });
    const edit = (more) =>
      storeSlo(db.read, sloSchema.parse(latencySlo(more))).then(() => run.evaluate((minute += 0.25)));
    let minute = 1;
    await play(0, 1, 2000);
    await edit({});
    await edit({ objective: 0.95, channels: ["oncall", "chat"] });
    expect([await eventsOf(run), await eventsOf(run, "chat")]).toEqual([["opened"], ["opened"]]);
    await edit({ indicator: { type: "latency", thresholdMs: 3000 } });
    await edit({});
    await removeSlo(db.read, "latency");
    expect(await run.at(3)).toBeUndefined();
    expect((await run.incidents()).map(({ resolution }) => resolution)).toEqual(["edited", "removed"]);
    expect(await eventsOf(run)).toEqual(["opened", "resolved", "opened", "resolved"]);
  });

  it("holds a page back until its silence ends, and drops one that was over by then", async () => {
    const run = withSlo();
    await saveSilence(db.read, "slo:latency", ORIGIN_MS + 100 * MINUTE);
    await play(0, 1, 2000);
    await play(1, 90, 400);
    await play(90, 100, 2000);
    for (const minute of [1, 40, 45]) await run.evaluate(minute);
    expect(await run.at(99)).toMatchObject({ state: "firing", silencedUntil: "2026-12-01T10:40:00.000Z" });
    expect(await eventsOf(run)).toEqual([]);
    await run.evaluate(100);
    expect(await eventsOf(run)).toEqual(["opened"]);
    expect(await run.incidents()).toHaveLength(2);
  });

  it("on errors names the stage that fails and whose turns they are", async () => {
    await play(0, 2, 400, { ttsProvider: "a", region: "eu" });
    await play(1, 2, 401, { ttsProvider: "b", region: "eu" }, { failed: true, abandonedStage: "tts" });
    const alert = await withSlo({ indicator: { type: "errors" } }).at(2);
    expect(alert.cause).toMatchObject({ stage: "tts", dimension: { name: "ttsProvider", value: "b" } });
  });
});

describe("a rule", () => {
  const withRule = (rule, more = {}) =>
    alerting(db, {
      alerting: { resolveAfter: "0s", rules: [{ name: "rule", channels: ["oncall"], ...rule }] },
      ...more,
    });
  async function statesAt(run, minutes) {
    const states = [];
    for (const minute of minutes) states.push((await run.at(minute)).state);
    return states.join(" ");
  }

  it("on a percentile fires once it has held, and not for a blip", async () => {
    const run = withRule({ type: "threshold", indicator: { type: "latency", thresholdMs: 900 }, percentile: 99 });
    await storeTurns(db, [
      ...traffic(0, 1, 950),
      ...traffic(1, 2, 881),
      ...traffic(2, 8, 882),
      ...traffic(20, 21, 400),
    ]);
    expect(await statesAt(run, [1, 2, 3, 7, 8, 15, 21])).toBe("pending ok pending pending firing firing ok");
    const [opened] = await run.told();
    expect(opened.summary).toBe(
      "P99 is 901 ms: 1 of 20 turns (5.0%) were not answered within 900 ms in the last minute.",
    );
  });

  it("on a rate looks further back where turns are few", async () => {
    const run = withRule({ type: "threshold", indicator: { type: "errors" }, rate: 0.2, for: "0s" });
    await storeTurns(
      db,
      Array.from({ length: 11 }, (_, at) => madeUpTurn("call", at * MINUTE, 400, {}, { failed: at > 7 })),
    );
    expect(await statesAt(run, [9, 10, 11])).toBe("no_data ok firing");
  });

  it("on an engine sees its queue, and takes its death for no recovery", async () => {
    const sample = (minute, waiting) => ({
      ...recordOf([...LEVELS, ...INCREASES], () => null),
      ...{ atMs: ORIGIN_MS + minute * MINUTE, intervalMs: 5000, pool: "llm", replica: "a", model: "", kind: "vllm" },
      ...{ waiting, downReason: waiting === null ? "It refused." : null },
    });
    const rules = [
      { name: "queue", type: "engine_queue", above: 20 },
      { name: "down", type: "engine_down", engine: "llm" },
    ];
    const run = alerting(db, { engines: [{ name: "llm" }], alerting: { resolveAfter: "0s", rules } });
    const states = [];
    for (const [minute, waiting] of [20, 21, 21, null, null, 3].entries()) {
      await insertEngineSamples(db.build, [sample(minute, waiting)] as never);
      await run.evaluate(minute);
      states.push((await run.alerts(minute)).map(({ state }) => state).join());
    }
    expect(states).toEqual(["ok,ok", "pending,ok", "firing,ok", "firing,pending", "firing,firing", "ok,ok"]);
  });

  it("on quiet fires when turns stop, and resolves when they come", async () => {
    const run = withRule({ type: "quiet", filter: { service: "support" } });
    await play(0, 1, 400, { service: "support" });
    await play(0, 30, 400, { service: "sales" });
    await play(29, 30, 400, { service: "support" });
    expect(await statesAt(run, [1, 10.9, 11, 28, 30])).toBe("ok ok firing firing ok");
  });

  it("on releases passes an equal one, and fires for a worse one until it is taken back", async () => {
    const run = withRule({ type: "release" });
    const version = (name) => ({ service: "support", version: name });
    await storeTurns(db, [
      ...traffic(0, 10, 400, version("1")),
      ...traffic(10, 45, 410, version("2")),
      ...traffic(20, 30, 600, version("3")),
    ]);
    expect(await statesAt(run, [20, 30, 45])).toBe("ok firing ok");
    expect((await run.told())[0]).toMatchObject({
      severity: "ticket",
      summary: "3 of support is significantly worse than 2: Latency P50 is 609 ms compared with 419 ms.",
      cause: { stage: "llm", dimension: { name: "version", value: "3" } },
    });
  });
});
