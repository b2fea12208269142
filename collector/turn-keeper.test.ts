import { afterAll, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { loadCheckpoint } from "../db/checkpoints";
import { openDatabase } from "../db/database";
import { summaryOf } from "../db/turn-figures";
import { DEFAULT_SETTINGS } from "../lib/settings";
import { cleanUp, scratchFolder } from "../testing/command";
import { request, turn } from "../testing/kit-spans";
import { emptyTables, newBuilder, store } from "../testing/storage";
import { BatchFollower } from "./batch-follower";
import { TurnKeeper } from "./turn-keeper";

const CALLS = 500;
const HOUR_AGO = Date.now() - 3_600_000;
const inEveryCall = (spans) =>
  Array.from({ length: CALLS }, (_, call) => (call + 1).toString(16).padStart(32, "0")).flatMap((traceId) =>
    spans.map((span) => ({ ...span, traceId })),
  );
const first = turn({ speech: [0, 900], audio: [1400, 3000] });
const [second, ...itsRequests] = turn(
  { speech: [5000, 6000], audio: [6700, 8000] },
  request("asr", 5000, 6100),
  request("llm", 6200, 6500),
);

let db;
let follower;
let keeper;
const counts = async () => {
  const { turns, latencyMs } = await summaryOf(db.read, {});
  return { turns, measured: latencyMs.count };
};

beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(async () => {
  await emptyTables(db);
  [follower, keeper] = [new BatchFollower(db.build), new TurnKeeper(db.build, DEFAULT_SETTINGS, expect.unreachable)];
  for (const [minutes, spans] of [first, itsRequests].entries()) {
    await store(db, inEveryCall(spans), HOUR_AGO + minutes * 60_000);
    await follower.step(keeper);
  }
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("when busy, builds a turn once its own span has come, without loading anything", async () => {
  expect(await counts()).toEqual({ turns: CALLS, measured: CALLS });
  const rebuild = vi.spyOn(keeper, "rebuild");
  await store(db, inEveryCall([second]), HOUR_AGO + 120_000);
  await follower.step(keeper);
  expect(await counts()).toEqual({ turns: 2 * CALLS, measured: 2 * CALLS });
  expect((await summaryOf(db.read, {})).stagesMs.llm).toMatchObject({ count: CALLS, max: 300 });
  expect(rebuild).not.toHaveBeenCalled();
});

it("builds what it put off as soon as it has nothing else to do", async () => {
  await follower.step(keeper);
  expect(await counts()).toEqual({ turns: 2 * CALLS, measured: CALLS });
});

it("saves no checkpoint past what it has put off, so a crash loses none of it", async () => {
  await store(db, [{ ...first[0], traceId: "f".repeat(32) }], HOUR_AGO + 600_000);
  const now = vi.spyOn(performance, "now").mockReturnValue(keeper.putOffSinceMs + 1);
  await follower.step(keeper).finally(() => now.mockRestore());
  await follower.save(keeper);
  expect(await loadCheckpoint(db.read)).toBe(HOUR_AGO);
  await newBuilder(db).catchUp();
  expect(await counts()).toEqual({ turns: 2 * CALLS + 1, measured: CALLS + 1 });
});
