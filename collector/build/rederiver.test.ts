import { createReadStream } from "node:fs";
import { pino } from "pino";
import { afterAll, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { summaryOf } from "../../db/queries/overview/turn-figures";
import { DAY_MS } from "../../lib/base/duration";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { ALL_TRACES } from "../../lib/spans/shard";
import { DERIVATION_VERSION } from "../../lib/turns/derivation";
import { cleanUp, scratchFolder } from "../../testing/command";
import { fixture, spansOf, turnsFrom } from "../../testing/fixtures";
import { turn } from "../../testing/kit-spans";
import { storeTurns } from "../../testing/made-up-turns";
import { emptyTables, newBuilder, newDataManager, newKeeper, rollUp, store, storedTurns } from "../../testing/storage";
import { Builder } from "./builder";
import { Rederiver } from "./rederiver";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(() => emptyTables(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const log = pino({ level: "silent" });
/** As after a restart: it holds nothing in memory. */
const newRederiver = (shard = ALL_TRACES, derivation = DERIVATION_VERSION) =>
  new Rederiver(db.build, newBuilder(db, undefined, undefined, shard), log, shard, derivation);
const countRight = async () => (await storedTurns(db)).filter(({ latencyMs }) => latencyMs === 500).length;

/** Calls whose one turn took 500 ms, and is stored as 1 ms. */
async function storeMisread(calls, daysAgo = 0) {
  const spans = Array.from({ length: calls }, (_, call) => {
    const traceId = (1000 * daysAgo + call + 1).toString(16).padStart(32, "0");
    return turn({ speech: [0, 1000], audio: [1500, 2000] }).map((span) => ({ ...span, traceId }));
  }).flat();
  await store(db, spans, Date.now() - daysAgo * DAY_MS);
  await storeTurns(
    db,
    turnsFrom(spans).map((one) => ({ ...one, latencyMs: 1 })),
  );
}

it("goes newest day first, resumes after each restart, and starts over only for a new version", async () => {
  await storeMisread(70, 0);
  await storeMisread(5, 3);
  const right = [];
  for (let more = true; more; right.push(await countRight())) more = await newRederiver().step();
  expect(right).toEqual([50, 70, 75]);

  await storeMisread(4, 5);
  await newRederiver().catchUp();
  expect(await countRight()).toBe(75);
  await newRederiver(ALL_TRACES, DERIVATION_VERSION + 1).catchUp();
  expect(await countRight()).toBe(79);
});

it("leaves each shard its own traces, and another split nothing once all are done", async () => {
  await storeMisread(10);
  await newRederiver({ index: 0, count: 2 }).catchUp();
  expect(await countRight()).toBe(5);
  await newRederiver({ index: 1, count: 2 }).catchUp();
  expect(await countRight()).toBe(10);
  await storeMisread(3, 1);
  await newRederiver().catchUp();
  expect(await countRight()).toBe(10);
});

it("adds the turns that were missed, without counting them as new traffic", async () => {
  await store(db, spansOf("kit"));
  const counter = { see: vi.fn() };
  const builder = new Builder(
    db.build,
    () => newKeeper(db, DEFAULT_SETTINGS, { countUnreadable: vi.fn() }, ALL_TRACES, counter),
    log,
  );
  await new Rederiver(db.build, builder, log).catchUp();
  expect(await storedTurns(db)).toHaveLength(20);
  expect(counter.see).not.toHaveBeenCalled();
});

const restoreOldBackup = () => newDataManager(db).restore(createReadStream(fixture("backups/format-1.jsonl.gz")), true);
const coverageFields = ({ id, noAudio, waitMs, unmeasured }) => ({ id, noAudio, waitMs, unmeasured });
const ofKit = (turns) => turns.filter(({ source }) => source === "kit").map(coverageFields);

it("corrects a backup of the first release, though this server had nothing left to do", async () => {
  await newRederiver().catchUp();
  await restoreOldBackup();
  const { coverage } = await summaryOf(db.read, {});
  expect(coverage.noAudio, "before any turn is derived again").toBeGreaterThan(0);
  expect(ofKit(await storedTurns(db)), "from the old columns").toEqual(ofKit(turnsFrom(spansOf("kit"))));
  await rollUp(db);
  expect((await summaryOf(db.read, {})).coverage, "from new rollups").toEqual(coverage);

  await newRederiver().catchUp();
  const rewritten = await db.read.rows(z.unknown(), raw("SELECT 1 FROM turns FINAL WHERE version > 1 AND NOT deleted"));
  const turns = await storedTurns(db);
  expect(rewritten).toHaveLength(turns.length);
  expect(turns.filter(({ source }) => source === "pipecat")).toEqual(turnsFrom(spansOf("pipecat/A")));
});

it("keeps that backup's turns where their spans have expired, wholly or in part", async () => {
  await restoreOldBackup();
  await db.build.command(raw("INSERT INTO expired_traces (at_ms, trace) SELECT DISTINCT 0, trace FROM spans"));
  const before = await storedTurns(db);
  await db.build.command(raw("TRUNCATE TABLE spans"));
  await store(db, spansOf("kit").slice(40));
  await newRederiver().catchUp();
  expect(await storedTurns(db)).toEqual(before);
});
