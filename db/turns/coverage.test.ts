import { afterAll, beforeAll, expect, it } from "vitest";
import { HOUR_MS } from "../../lib/base/duration";
import { summarise } from "../../lib/overview/summary";
import { reportOn } from "../../server/routes/slo/reports";
import { cleanUp, scratchFolder } from "../../testing/command";
import { ORIGIN_MS } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { rollUp } from "../../testing/storage";
import { openDatabase } from "../clickhouse/database";
import { raw } from "../clickhouse/sql";
import { listTurns } from "../queries/lists/turns";
import { summaryOf } from "../queries/overview/turn-figures";
import { commonUnmeasuredReasons } from "../queries/overview/warnings";
import { sloCounts } from "../queries/slo/counts";
import { turnFacts, unmeasuredByService } from "../queries/sources/facts";
import { planRead } from "../rollups/figures";

const some = (count, more = {}, dimensions = {}) =>
  Array.from({ length: count }, (_, at) => madeUpTurn("call", at, 500, { service: "support", ...dimensions }, more));
const silent = { latencyMs: null, gapMs: null, answered: false };
const turns = [
  ...some(60, { source: "pipecat" }, { instrumentation: "add-on" }),
  ...some(20, { source: "pipecat" }, { instrumentation: "framework" }),
  ...some(10, { source: "livekit" }),
  ...some(2, { ...silent, waitedMs: 1500 }),
  ...some(3, { ...silent, waitedMs: null }),
  ...some(7, { ...silent, waitedMs: 300 }),
  ...some(4, { latencyMs: null, unmeasured: "No first audio." }),
  ...some(1, { latencyMs: null, unmeasured: "No end of speech." }),
];
const COVERAGE = { utterances: 100, measured: 90, noAudio: 5, unmeasured: 5 };
const REASONS = [
  { text: "No first audio.", turns: 4 },
  { text: "No end of speech.", turns: 1 },
];

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  await storeTurns(db, turns);
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("counts the same in memory, in turns and in rollups, and passes over rollups with older measures", async () => {
  const stored = async () => [(await summaryOf(db.read, {})).coverage, await commonUnmeasuredReasons(db.read, {})];
  const usesRollups = async () => (await planRead(db.read, {})).cover !== null;
  expect(summarise(turns).coverage).toEqual(COVERAGE);
  expect([await stored(), await usesRollups()]).toEqual([[COVERAGE, REASONS], false]);
  await rollUp(db);
  expect([await stored(), await usesRollups()]).toEqual([[COVERAGE, REASONS], true]);
  await db.build.command(raw("INSERT INTO rollups SELECT * REPLACE (1 AS measures_version) FROM rollups"));
  expect(await usesRollups()).toBe(false);
});

it("lists the unmeasured turns, and gives each service's reasons and instrumentation", async () => {
  expect(await listTurns(db.read, { unmeasured: true }, "oldest", 100)).toHaveLength(5);
  expect(await unmeasuredByService(db.read, {})).toMatchObject(REASONS);
  expect(await turnFacts(db.read, {})).toMatchObject([
    { utterances: COVERAGE, coverage: { latency: { reported: 90, of: 95 } }, fromFramework: 30, fromAddOn: 60 },
  ]);
});

it.each([
  [1000, { total: 95, bad: 5 }],
  [2000, { total: 93, bad: 3 }],
])("at %i ms, counts as lost the turns that waited longer, or for an unknown time", async (thresholdMs, counts) => {
  expect(await sloCounts(db.read, { type: "latency", thresholdMs }, {})).toEqual(counts);
});

it("calls an SLO met only for turns of which enough are measured", async () => {
  const slo = { indicator: { type: "latency", thresholdMs: 800 }, objective: 0.9, window: "1d", filter: {} };
  const standingFor = async (filter) => (await reportOn(db.read, { ...slo, filter }, ORIGIN_MS + HOUR_MS)).standing;
  expect(await standingFor({})).toMatchObject({ total: 95, bad: 5, coverage: COVERAGE, isMet: null });
  expect(await standingFor({ source: "pipecat" })).toMatchObject({ total: 80, isMet: true });
});
