import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../../db/clickhouse/database";
import { raw } from "../../../db/clickhouse/sql";
import { applyMigrationsAfter } from "../../../db/migrations/migrate";
import { callsAtTicks } from "../../../db/queries/queueing/turns";
import { readTable } from "../../../db/queries/changes/turn-columns";
import { retractTurns } from "../../../db/turns/removal";
import { comparisonSentences } from "../../../lib/analysis/comparison-wording";
import { whySentences } from "../../../lib/analysis/why-wording";
import { groupBy } from "../../../lib/base/collections";
import { ticksOver } from "../../../lib/queueing/ticks";
import { DEFAULT_SETTINGS } from "../../../lib/settings";
import { Random } from "../../../pipeline/random";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../../testing/made-up-turns";
import { analysisHandlers } from "../analysis/handlers";
import { overviewHandlers } from "../overview/handlers";
import { changeHandlers } from "./handlers";
import { readHistory } from "./history";

let [db, api] = [];
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  const parts = { db: db.read, settings: DEFAULT_SETTINGS };
  api = { ...changeHandlers(parts), ...analysisHandlers(parts), ...overviewHandlers(parts) };
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const HOUR = 3_600_000;
const at = (hours) => new Date(ORIGIN_MS + hours * HOUR).toISOString();
const rank = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
const VENDORS = { asrProvider: "hear", llmProvider: "think", llmModel: "small", ttsProvider: "speak" };
let traces = 0;

/** Calls of five turns, evenly over some hours. `shape` gives a turn's further dimensions, times and fields. */
async function traffic(service, { calls = 600, hours = 24, fromHour = 0 }, shape = () => ({})) {
  const random = new Random(1);
  const turns = Array.from({ length: calls }, (_, call) => {
    const [hour, traceId] = [fromHour + (call * hours) / calls, (++traces).toString(16).padStart(32, "0")];
    return Array.from({ length: 5 }, (_, index) => {
      const { add = {}, more, ...dimensions } = shape({ hour, call, random });
      const usual = { endpointing: 150, asr: 300, llm: 200, chunking: 30, tts: 100 };
      const ms = Object.fromEntries(
        Object.entries(usual).map(([stage, median]) => [
          stage,
          Math.round(random.around(median, 0.2) + (add[stage] ?? 0)),
        ]),
      );
      const waitMs = Object.values(ms).reduce((a, b) => a + b);
      const atMs = Math.round(hour * HOUR) + index * 9000;
      const turn = madeUpTurn(`${service}-${call}`, atMs, waitMs, { service, ...VENDORS, ...dimensions }, more);
      const ownMs = more?.ownMs ?? { asr: ms.asr, llm: ms.llm, tts: ms.tts };
      return { ...turn, id: traceId + turn.id.slice(32), callMs: 9000, stagesMs: { ...turn.stagesMs, ...ms }, ownMs };
    });
  }).flat();
  await storeTurns(db, turns);
  return turns;
}

describe("a cause", () => {
  it("is a tail in TTS that began before the range, and not the stage that is always over its budget", async () => {
    const turns = await traffic("tail", { calls: 1200, hours: 96 }, ({ hour, random }) => ({
      add: { tts: hour >= 48 && random.chance(0.08) ? 900 : 0 },
    }));
    const range = { service: "tail", from: at(72), to: at(96) };
    const why = await api.whySlow(range);
    expect(why).toMatchObject({ part: "tts", findings: [{ name: "ttsProvider", value: "speak", isCause: true }] });
    const [change, ...others] = (await api.changes(range)).changes;
    expect([change, others]).toMatchObject([{ to: null, moved: "tail", affectedShare: expect.closeTo(0.08, 1) }, []]);
    expect((Date.parse(change.from) - ORIGIN_MS) / HOUR).toBeCloseTo(48, 0);
    expect(turns.find(({ id }) => id === change.exampleTurnId).stagesMs.tts).toBeGreaterThan(900);
    expect((await api.changes({ service: "tail", to: at(47) })).changes).toEqual([]);
  });

  it.each([0, 15])("is a pair that is slow from hour %d", async (fromHour) => {
    const service = `pair-${fromHour}`;
    await traffic(service, {}, ({ hour, call }) => {
      const [region, llmModel] = [["eu", "us", "ap"][call % 3], call % 2 ? "large" : "small"];
      return { region, llmModel, add: { llm: hour >= fromHour && region === "eu" && call % 2 ? 700 : 0 } };
    });
    expect((await api.whySlow({ service })).findings).toMatchObject([
      { value: "large", and: { name: "region", value: "eu" }, isCause: true, isChange: fromHour > 0 },
    ]);
  });

  it("is the LLM's provider for slow tokens, in a selection of a few calls too, whose figures agree", async () => {
    await traffic("tokens", {}, ({ hour }) => ({
      add: { chunking: hour >= 12 && hour < 14 ? 500 : 0, asr: hour >= 18 ? 4000 : 0 },
    }));
    const why = await api.whySlow({ service: "tokens", selectedFrom: at(13), selectedTo: at(13.1) });
    expect(whySentences(why)[0]).toBe("The likely cause is “LLM provider: think”.");
    expect(why).toMatchObject({ part: "llm", selected: { calls: 3 }, changes: [{ stage: "llm" }] });
    expect(why.selected.waitMs - why.usual.waitMs).toBeCloseTo(500, -2);
    expect(why.selected.waitMs).toBeLessThan(why.rest.waitMs);
  });

  it("is a region that is always slow, and explains a time with more of its callers, which is no change", async () => {
    await traffic("mix", {}, ({ hour, call }) => {
      const isFar = call % 10 < (hour >= 14 && hour < 18 ? 8 : 1);
      return { region: isFar ? "far" : "near", add: { llm: isFar ? 400 : 0 } };
    });
    for (const selection of [{}, { selectedFrom: at(14), selectedTo: at(18) }])
      expect(await api.whySlow({ service: "mix", ...selection })).toMatchObject({
        findings: [{ value: "far", isCause: true, isChange: false }],
        changes: [],
      });
  });

  it("is a provider that some turns fell back from, with the share of all its turns", async () => {
    await traffic("fallback", {}, ({ hour, random }) =>
      hour >= 12 && hour < 16 && random.chance(0.4)
        ? { ttsProvider: "spare", fallbackFrom: "speak", more: { failed: true, abandonedStage: "tts" } }
        : {},
    );
    expect((await api.changes({ service: "fallback" })).changes).toMatchObject([
      { kind: "failing", stage: "tts", causes: [{ value: "speak" }], during: { failingShare: expect.closeTo(0.4, 1) } },
    ]);
  });

  it("is the provider that fails, rather than its one model", async () => {
    await traffic("failing", {}, ({ hour, call }) =>
      call % 2
        ? {}
        : { llmProvider: "b", llmModel: "b-1", more: hour >= 20 ? { failed: true, abandonedStage: "llm" } : {} },
    );
    expect((await api.changes({ service: "failing" })).changes).toMatchObject([
      { causes: [{ name: "llmProvider", value: "b" }] },
    ]);
  });

  it("is in the overview's sentence", async () => {
    const nowHour = (Date.now() - ORIGIN_MS) / HOUR;
    await traffic("live", { calls: 300, hours: 0.5, fromHour: nowHour - 0.51 }, ({ call }) =>
      call < 240 ? { version: "1" } : { version: "2", add: { tts: 150 } },
    );
    expect((await api.now({ service: "live", budget: "default" })).sentence).toMatch(
      /; TTS is slower than usual\. The likely cause is “Version: 2”\.$/,
    );
  });
});

it.each([
  ["endpointing", 1, "new is slower than old, in Endpointing."],
  ["tts", 0.03, "new is slower than old in its slowest turns, in TTS."],
])("leads a comparison with the latency that %s moved in %d of turns", async (stage, share, headline) => {
  await traffic(stage, { calls: 1200 }, ({ call, random }) =>
    call % 2
      ? { version: "old" }
      : { version: "new", add: { llm: -15, [stage]: random.chance(share) ? 266 / Math.sqrt(share) : 0 } },
  );
  const sides = { compareBy: "version", baselineValue: "old", candidateValue: "new" };
  expect(comparisonSentences(await api.comparison({ service: stage, ...sides }), "old", "new")[0]).toBe(headline);
});

it("gives each provider its own time, errors, retries and fallbacks, and its usual", async () => {
  const failed = { failed: true, abandonedStage: "llm" };
  const turns = await traffic("vendors", {}, ({ hour, call }) => {
    if (call === 10) return { more: failed };
    if (call === 20) return { more: { ...failed, ownMs: { asr: 1, llm: null, tts: null } } };
    if (call === 30) return { more: failed, llmProvider: "spare", llmModel: "other", fallbackFrom: "think" };
    if (call === 40) return { more: { failed: true } };
    return { add: { tts: hour >= 20 ? 400 : 0 } };
  });
  const { providers, unplacedErrors } = await api.providers({ service: "vendors" });
  expect(providers).toMatchObject([
    { provider: "hear", model: null, turns: 3000, errors: 0, changes: [] },
    { provider: "think", model: "small", turns: 3000, errors: 15, retries: 5, fallbacks: 5, ownMs: { count: 2990 } },
    { provider: "spare", turns: 5, errors: 0, fallbacks: 0 },
    { provider: "speak", changes: [{ kind: "slower", to: null }] },
  ]);
  expect(unplacedErrors).toBe(5);
  const timesOf = (some) => some.flatMap(({ ownMs }) => ownMs.tts ?? []);
  const { ownMs, usual, points } = providers[3];
  expect([ownMs.p50, ownMs.p99]).toEqual([0.5, 0.99].map((share) => rank(timesOf(turns), share)));
  expect(usual.ownMs.p95).toBe(rank(timesOf(turns.filter((turn) => turn.at < at(20))), 0.95));
  expect(points.at(-1).ownMs.p95).toBe(rank(timesOf(turns.filter((turn) => turn.at >= points.at(-1).at)), 0.95));
});

it("groups by two dimensions, and by the days of a time zone", async () => {
  const turns = await traffic("grouped", { hours: 50 }, ({ call }) => (call % 3 ? { region: `r'${call % 3}` } : {}));
  // Days begin at 18:30 UTC there.
  const dayOf = (turn) => new Date(Math.floor(Date.parse(turn.at) / HOUR / 24 + 5.5 / 24) * 24 * HOUR - 5.5 * HOUR);
  const expected = groupBy(turns, (turn) => `${turn.dimensions.region ?? ""} ${dayOf(turn).toISOString()}`);
  const asked = { service: "grouped", by: ["region", "day"], timeZone: "asia/kolkata", limit: 100 };
  const { groups, isComplete } = await api.groups(asked);
  expect(
    new Map(groups.map(({ values, turns, latencyMs }) => [`${values.region} ${values.day}`, [turns, latencyMs.p95]])),
  ).toEqual(
    new Map(
      [...expected].map(([key, own]) => [
        key,
        [
          own.length,
          rank(
            own.map((turn) => turn.latencyMs),
            0.95,
          ),
        ],
      ]),
    ),
  );
  expect(isComplete).toBe(true);
  expect(await api.groups({ ...asked, by: ["llmModel", "hour"], limit: 2 })).toMatchObject({
    groups: [{ values: { llmModel: "small" } }, {}],
    isComplete: false,
  });
});

describe("a sample", () => {
  it("thins a busy service to whole calls, keeps a small one whole, and still finds their changes", async () => {
    const shape = ({ hour }) => ({ "tag.pair": "yes", add: { llm: hour >= 12 ? 600 : 0 } });
    await traffic("busy", { calls: 2000 }, shape);
    await traffic("small", { calls: 60 }, shape);
    const history = await readHistory(db.read, { dimensions: [["tag.pair", ["yes"]]] }, { mostTurns: 2500 });
    expect(history.sampledShare).toBeCloseTo(0.22, 1);
    expect(new Set([...groupBy(history.table.calls, (call) => call).values()].map(({ length }) => length))).toEqual(
      new Set([5]),
    );
    expect(history.inRange.map(({ change }) => [change.service, change.turns])).toEqual([
      ["busy", expect.closeTo(5000, -3.2)],
      ["small", 150],
    ]);
  });

  it("is stored as turns are written and retracted, and is the same when a migration makes it", async () => {
    const turns = await traffic("stored", { calls: 1600, hours: 1 });
    const filter = { dimensions: [["service", ["stored"]]], isSampled: true };
    const read = () => readTable(db.read, [{ filter, oneIn: { own: new Map(), otherwise: 1 } }]);
    const written = await read();
    expect(written.rows.length * written.weights[0]).toBeCloseTo(turns.length, -3.5);

    // A call starts every 2.25 s and lasts for 45.
    const ticks = ticksOver(ORIGIN_MS + 60_000, ORIGIN_MS + HOUR / 2, true);
    const served = { filter, services: ["stored"], models: ["small"], stages: ["llm"] };
    const loads = await callsAtTicks(db.read, served, ticks, { weights: { own: new Map(), otherwise: 1 }, nowMs: 0 });
    expect(new Set(loads)).toEqual(new Set([20]));

    await db.build.command(raw("TRUNCATE TABLE turn_samples"));
    await applyMigrationsAfter(db.build, db.layout, 4);
    expect((await read()).waitMs).toEqual(written.waitMs);
    await retractTurns(db, raw("service_name = 'stored'"));
    expect((await read()).rows).toEqual([]);
  });

  it("has the columns of turns", async () => {
    const columnsOf = (table) =>
      db.read.rows(
        z.object({ name: z.string(), type: z.string() }),
        raw(`SELECT name, type FROM system.columns WHERE database = currentDatabase() AND table = '${table}'`),
      );
    expect(await columnsOf("turn_samples")).toEqual(await columnsOf("turns"));
  });
});
