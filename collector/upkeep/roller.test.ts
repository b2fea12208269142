import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { heatmapPoints } from "../../db/queries/overview/heatmap";
import { countPeriod, serviceStandings, trafficSeries } from "../../db/queries/overview/periods";
import { lastHeard } from "../../db/queries/overview/recent";
import { breakdownOf, latencySeries, summaryOf } from "../../db/queries/overview/turn-figures";
import { commonWarnings } from "../../db/queries/overview/warnings";
import { planRead } from "../../db/rollups/figures";
import { makeFinalBefore } from "../../db/rollups/freshness";
import { releasesIn } from "../../db/turns/dimensions";
import { extentOf } from "../../db/turns/extent";
import { revisionOf, tombstoneOf, writeRevisions } from "../../db/turns/rows";
import { recordOf } from "../../lib/base/collections";
import { breakDown } from "../../lib/budget/breakdown";
import { allowanceMs, PRESETS } from "../../lib/budget/budget";
import { summarise } from "../../lib/overview/summary";
import { STAGES } from "../../lib/turns/turn";
import { cleanUp, scratchFolder } from "../../testing/command";
import { CAPTURES, spansOf, turnsFrom } from "../../testing/fixtures";
import { storeTurns } from "../../testing/made-up-turns";
import { Roller } from "./roller";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const START = Date.parse("2026-11-01T00:00:00Z");
const BUSY = START + DAY + 2 * HOUR + 7 * MINUTE;
const shapes = turnsFrom(["kit", ...CAPTURES].flatMap(spansOf));
let made = 0;
const turnAt = (atMs) => {
  const shape = shapes[made++ % shapes.length];
  return {
    ...shape,
    id: `${shape.traceId}-${made.toString(16).padStart(16, "0")}`,
    at: new Date(atMs).toISOString(),
    dimensions: {
      ...shape.dimensions,
      service: ["a", "b", "c"][made % 3],
      region: ["eu", "us", ""][made % 7] ?? "eu",
      environment: made % 5 === 0 ? "staging" : "production",
      version: atMs < START + 9 * HOUR ? "1" : "2",
    },
  };
};
let turns = [
  ...[3, 9, 10, 24, 25].flatMap((hour) =>
    Array.from({ length: 120 }, (_, at) => turnAt(START + hour * HOUR + at * 30_000)),
  ),
  ...Array.from({ length: 2000 }, (_, at) => turnAt(BUSY + at * 30)),
  ...Array.from({ length: 50 }, (_, at) => turnAt(BUSY + MINUTE + at * 1000)),
];

let db;
let budget = PRESETS.cascade;
const allowances = () => recordOf(STAGES, (stage) => ({ own: new Map(), otherwise: allowanceMs(budget, stage) }));
async function rollUpLater() {
  vi.setSystemTime(Date.now() + MINUTE);
  await new Roller(db.read, async () => allowances()).catchUp();
}
const grainsUsed = async (filter) =>
  (await planRead(db.read, filter, { allowances: allowances() })).cover?.runs.map((run) => run.grainMs) ?? [];

async function expectBreakdown(filter, want, heldTo = budget) {
  expect(await breakdownOf(db.read, filter, heldTo)).toEqual({
    summary: summarise(want),
    breakdown: breakDown(want, heldTo),
  });
}

const perService = (own, otherwise) => ({ own: new Map(Object.entries(own)), otherwise });
const otherFigures = (filter) =>
  Promise.all([
    countPeriod(db.read, filter, perService({ a: 700 }, 500), perService({ b: 4 }, 1)),
    serviceStandings(db.read, filter, perService({ a: 700 }, 500)),
    ...[5 * MINUTE, 2 * HOUR].flatMap((bucketMs) => [
      latencySeries(db.read, filter, bucketMs),
      heatmapPoints(db.read, filter, bucketMs),
      trafficSeries(db.read, filter, bucketMs, perService({ b: 800 }, 500), perService({ b: 4 }, 1)),
    ]),
    extentOf(db.read, filter),
    lastHeard(db.read, filter),
    releasesIn(db.read, filter),
    commonWarnings(db.read, filter, BUSY + 30_000),
  ]);

const FILTERS = [
  ["everything", {}, () => true],
  ["one service", { dimensions: [["service", ["b"]]] }, (turn) => turn.dimensions.service === "b"],
  ["turns with no region", { dimensions: [["region", [""]]] }, (turn) => turn.dimensions.region === ""],
  [
    "a region, a version, an environment and two services",
    {
      dimensions: Object.entries({ region: ["eu"], version: ["2"], environment: ["production"], service: ["a", "b"] }),
    },
    ({ dimensions: { region, version, environment, service } }) =>
      region === "eu" && version === "2" && environment === "production" && service !== "c",
  ],
  [
    "a range that cuts hours",
    { fromMs: START + 3.5 * HOUR, toMs: BUSY + 70_000 },
    ({ at }) => Date.parse(at) >= START + 3.5 * HOUR && Date.parse(at) < BUSY + 70_000,
  ],
];
const fromTurnsAlone = new Map();

beforeAll(async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: BUSY + 3 * MINUTE });
  db = await openDatabase({ directory: scratchFolder() });
  await storeTurns(db, turns);
  for (const [name, filter] of FILTERS) fromTurnsAlone.set(name, await otherFigures(filter));
  await rollUpLater();
});
afterAll(async () => {
  vi.useRealTimers();
  await db.close();
  await cleanUp();
});

it("reads a whole day, whole hours and a busy minute from rollups, unless the filter needs turns", async () => {
  expect(await grainsUsed({})).toEqual([DAY, HOUR, MINUTE]);
  expect(await grainsUsed({ dimensions: [["version", ["2"]]] })).toEqual([DAY, HOUR, MINUTE]);
  expect(await grainsUsed({ dimensions: [["llmModel", ["m"]]] })).toEqual([]);
  expect(await grainsUsed({ failed: false })).toEqual([]);
});

it.each(FILTERS)("gives exactly the figures that the turns give, for %s", async (name, filter, matches) => {
  await expectBreakdown(filter, turns.filter(matches));
  expect(await otherFigures(filter)).toEqual(fromTurnsAlone.get(name));
});

it("shows a late turn, and the removal of a service's turns, at once and after rolling up again", async () => {
  const late = turnAt(START + 5 * HOUR);
  const gone = turns.filter(
    ({ at, dimensions }) => at < "2026-11-01T04" || (at < "2026-11-01T10" && dimensions.service === "c"),
  );
  await storeTurns(db, [late]);
  await writeRevisions(
    db.build,
    gone.map((turn) => tombstoneOf(revisionOf(turn, 1), 2)),
  );
  turns = [...turns.filter((turn) => !gone.includes(turn)), late];

  expect(await grainsUsed({})).not.toContain(DAY);
  await expectBreakdown({}, turns);
  await rollUpLater();
  expect(await grainsUsed({})).toContain(DAY);
  for (const [, filter, matches] of FILTERS) await expectBreakdown(filter, turns.filter(matches));
});

it("follows a change of budget", async () => {
  budget = PRESETS.telephony;
  expect(await grainsUsed({})).not.toContain(DAY);
  await expectBreakdown({}, turns);
  await rollUpLater();
  expect(await grainsUsed({})).toEqual([DAY, HOUR, MINUTE]);
  await expectBreakdown({}, turns);
});

it("keeps the figures of expired turns, even when a late one comes, and does not guess for another budget", async () => {
  await makeFinalBefore(db.build, START + DAY);
  await db.build.command(raw(`ALTER TABLE turns DROP PARTITION ${START / DAY}`));
  await storeTurns(db, [turnAt(START + 9 * HOUR)]);
  await rollUpLater();
  for (const [, filter, matches] of FILTERS.slice(0, -1))
    expect(await summaryOf(db.read, filter)).toEqual(summarise(turns.filter(matches)));
  await expectBreakdown({}, turns);
  const { summary, breakdown } = await breakdownOf(db.read, {}, PRESETS.default);
  expect(summary).toEqual(summarise(turns));
  expect(breakdown.stages.map((row) => row.p99IfOnBudgetMs)).toEqual(STAGES.map(() => null));
});
