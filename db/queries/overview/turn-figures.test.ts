import { afterAll, beforeAll, expect, it } from "vitest";
import { breakDown } from "../../../lib/budget/breakdown";
import { PRESETS } from "../../../lib/budget/budget";
import { summarise } from "../../../lib/overview/summary";
import { cleanUp, scratchFolder } from "../../../testing/command";
import { CAPTURES, spansOf, turnsFrom } from "../../../testing/fixtures";
import { ORIGIN_MS, span, turn } from "../../../testing/kit-spans";
import { newBuilder, store } from "../../../testing/storage";
import { openDatabase } from "../../clickhouse/database";
import { migrate } from "../../migrations/migrate";
import { cursorAt, listTurns } from "../lists/turns";
import { breakdownOf, latencySeries, summaryOf } from "./turn-figures";

const AWKWARD = "O'Brien\\ \"; DROP TABLE turns; -- {x:String} \u0000\n😀";
const YEAR_AGO = -365 * 86_400_000;
/** Latencies of 1 to 200 ms, one every 10 s. */
const ramp = Array.from({ length: 200 }, (_, position) => {
  const end = YEAR_AGO + position * 10_000;
  const [parent] = turn({
    speech: [end - 900, end],
    audio: [end + position + 1, end + 2000],
    attributes: { "gen_ai.conversation.id": AWKWARD },
  });
  return { ...parent, resource: { "service.name": AWKWARD } };
});
const spans = [
  ...["kit", ...CAPTURES].flatMap(spansOf),
  ...ramp,
  span(AWKWARD, 0, 1, { traceId: "e".repeat(32), scope: AWKWARD }),
];
const turns = turnsFrom(spans);

let db;
beforeAll(async () => {
  db = await openDatabase({ directory: scratchFolder() });
  await store(db, spans);
  await newBuilder(db).catchUp();
});
afterAll(async () => {
  await db.close();
  await cleanUp();
});

it("takes the nearest rank where n × p is whole, and treats awkward text as text", async () => {
  const want = { count: 200, p50: 100, p95: 190, p99: 198, max: 200 };
  expect((await summaryOf(db.read, { dimensions: [["service", [AWKWARD]]] })).latencyMs).toEqual(want);
  expect((await summaryOf(db.read, { conversationId: AWKWARD })).latencyMs).toEqual(want);
  expect((await summaryOf(db.read, { dimensions: [[AWKWARD, [AWKWARD]]] })).turns).toBe(0);
});

it.each([
  ["everything", {}, () => true],
  ["nothing", { fromMs: 0, toMs: 1 }, () => false],
  ["one source", { dimensions: [["source", ["pipecat"]]] }, (turn) => turn.source === "pipecat"],
  [
    "turns with no latency",
    {
      dimensions: [
        ["architecture", ["speech_to_speech"]],
        ["source", ["livekit", "pipecat"]],
      ],
    },
    (turn) => turn.source !== "kit" && turn.dimensions.architecture === "speech_to_speech",
  ],
  [
    "two outcomes",
    { outcomes: ["dead_air", "unanswered"] },
    (turn) => ["dead_air", "unanswered"].includes(turn.outcome),
  ],
  [
    "a range, from inclusive and to exclusive",
    { fromMs: ORIGIN_MS + 3582, toMs: ORIGIN_MS + 15_421 },
    (turn) => turn.conversationId === "call-c39b84b6" && [1, 2].includes(turn.index),
  ],
])("agrees with the figures computed in memory for %s", async (_name, filter, matches) => {
  const want = turns.filter(matches);
  expect(await breakdownOf(db.read, filter, PRESETS.default)).toEqual({
    summary: summarise(want),
    breakdown: breakDown(want, PRESETS.default),
  });
});

it("puts each turn in its bucket", async () => {
  const points = await latencySeries(db.read, { conversationId: AWKWARD }, 600_000);
  expect(points.map(({ at, latencyMs }) => [at.slice(11, 16), latencyMs.count, latencyMs.p50])).toEqual([
    ["09:00", 60, 30],
    ["09:10", 60, 90],
    ["09:20", 60, 150],
    ["09:30", 20, 190],
  ]);
});

it.each(["oldest", "newest", "slowest"])("pages through every turn once, %s first", async (order) => {
  const seen = [];
  for (let page = [undefined]; page.length > 0; seen.push(...page)) {
    page = await listTurns(db.read, {}, order, 17, seen.length > 0 ? cursorAt(seen.at(-1), order) : undefined);
  }
  expect(new Map(seen.map((turn) => [turn.id, turn]))).toEqual(new Map(turns.map((turn) => [turn.id, turn])));
  const values = seen.map((turn) =>
    order === "slowest" ? -(turn.latencyMs ?? -1) : Date.parse(turn.at) * (order === "oldest" ? 1 : -1),
  );
  expect(values).toEqual(values.toSorted((a, b) => a - b));
  expect(seen).toHaveLength(turns.length);
});

it("migrates again without harm, and refuses a newer schema", async () => {
  await migrate(db.build, db.layout);
  expect((await summaryOf(db.read, {})).turns).toBe(turns.length);
  await db.build.insert("migrations", ["number"], [[999]]);
  await expect(migrate(db.build, db.layout)).rejects.toThrow("newer Turnscope");
});
