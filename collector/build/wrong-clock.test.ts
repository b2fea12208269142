import { afterAll, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { applyMigrationsAfter } from "../../db/migrations/migrate";
import { summaryOf } from "../../db/queries/overview/turn-figures";
import { dropExpired } from "../../db/upkeep/retention";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../lib/base/duration";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { loadBudgets } from "../../server/routes/budget/budgets";
import { cleanUp, scratchFolder } from "../../testing/command";
import { spansOf } from "../../testing/fixtures";
import { ORIGIN_MS } from "../../testing/kit-spans";
import { madeUpTurn, storeTurns } from "../../testing/made-up-turns";
import { emptyTables, newBuilder, rollUp, store, storedTurns } from "../../testing/storage";
import { RetentionClock } from "../upkeep/retention-clock";
import { Roller } from "../upkeep/roller";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(() => emptyTables(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const countTurns = async () => (await summaryOf(db.read, {})).turns;
const dropTurns = () => dropExpired(db, { turns: "1d" }, Date.now() + 400 * DAY_MS, async () => undefined);

it("does not follow a leap of 40 days until it has held for six hours, through restarts", async () => {
  const log = { warn: vi.fn() };
  const leapt = ORIGIN_MS + 40 * DAY_MS;
  const first = new RetentionClock(db.upkeep, log);
  expect(await first.read(ORIGIN_MS, 0)).toBe(ORIGIN_MS);
  expect(await first.read(leapt, MINUTE_MS)).toBe(ORIGIN_MS + MINUTE_MS);
  expect(log.warn).toHaveBeenCalledOnce();
  expect(await first.read(ORIGIN_MS + 2 * MINUTE_MS, 2 * MINUTE_MS), "set right").toBe(ORIGIN_MS + 2 * MINUTE_MS);

  const readings = [];
  for (const run of [0, 1]) {
    const clock = new RetentionClock(db.upkeep, log);
    for (const hour of [0, 4]) readings.push(await clock.read(leapt + (4 * run + hour) * HOUR_MS, hour * HOUR_MS));
  }
  expect(readings.map((ms) => Math.round((ms - ORIGIN_MS) / HOUR_MS))).toEqual([0, 4, 4, 40 * 24 + 8]);
});

it("goes by the newest span when retention first runs under a wrong clock", async () => {
  await store(db, spansOf("kit"), ORIGIN_MS);
  expect(await new RetentionClock(db.upkeep, { warn: vi.fn() }).read(ORIGIN_MS + 40 * DAY_MS, 0)).toBe(ORIGIN_MS);
});

it("counts a turn of a day that a clock far ahead has rolled up", async () => {
  const atMs = 7 * DAY_MS;
  await storeTurns(db, [madeUpTurn("a", atMs, 400)]);
  const allowances = async () => (await loadBudgets({ db: db.read, settings: DEFAULT_SETTINGS })).allowancesMs;
  await new Roller(db.read, allowances, () => Date.now() + 40 * DAY_MS).catchUp();
  await storeTurns(db, [madeUpTurn("b", atMs + 5 * MINUTE_MS, 400)]);
  expect(await countTurns()).toBe(2);
});

it.each(["this", "the first"])("counts a late turn once beside a day that %s release dropped", async (release) => {
  await db.build.command(raw("TRUNCATE TABLE rollup_changes"));
  const shiftUs = (release === "this" ? 1 : 2) * HOUR_MS * 1000;
  const spans = spansOf("kit").map((span) => ({
    ...span,
    ...{ startUs: span.startUs + shiftUs, endUs: span.endUs + shiftUs },
    events: span.events.map((event) => ({ ...event, timeUs: event.timeUs + shiftUs })),
  }));
  await store(db, spans);
  await newBuilder(db).catchUp();
  const [{ at }] = await storedTurns(db);
  await rollUp(db);
  await dropTurns();
  if (release === "the first") {
    await db.build.command(raw("TRUNCATE TABLE expired_traces"));
    await db.build.insert("preferences", ["topic", "name", "value"], [["rollups", "droppedBeforeMs", null]]);
    await applyMigrationsAfter(db.upkeep, db.layout, 2);
  }
  expect([await storedTurns(db), await countTurns()]).toEqual([[], 20]);

  await storeTurns(db, [madeUpTurn("late", Date.parse(at) - ORIGIN_MS, 400)]);
  await newBuilder(db).rebuildPage(null);
  expect(await countTurns()).toBe(21);
});
