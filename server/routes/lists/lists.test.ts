import readSheets from "read-excel-file/node";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../../db/clickhouse/database";
import { raw } from "../../../db/clickhouse/sql";
import { groupBy } from "../../../lib/base/collections";
import { encodeJson } from "../../../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve } from "../../../testing/command";
import { callSpans } from "../../../testing/customer-calls";
import { exportFiles } from "../../../testing/fixtures";

const DAY = 86_400_000;
const CONFIG = `
dimensions: { customer: app.customer }
lookupKeys: [app.phone]
services: { sales: { budget: telephony } }`;
const ada = { "app.customer": "Zoë & Co", "app.phone": "+44 20 7946 0958", "voice.end_reason": "hung_up" };
const hostile = { "app.customer": '=HYPERLINK("x"),\n', "voice.tag.balance": -5, "voice.tag.sum": "-5+1" };
const IDS = {
  "voice.tag.a": "00123",
  "voice.tag.b": "1.10",
  "voice.tag.c": "12345678901234567890",
  "voice.tag.d": "<b>&",
};
const CALLS = [
  { id: "ada-monday", trace: "a1", atMs: 0, latencies: [400, null, 2500], attributes: ada },
  // The same call goes on in another trace, which does not repeat the number.
  { id: "ada-monday", trace: "a2", atMs: 40_000, latencies: [300] },
  { id: "ada-tuesday", trace: "a3", atMs: DAY, latencies: [600], attributes: { "app.phone": 442079460958 } },
  {
    id: "bob",
    trace: "b1",
    atMs: 0,
    latencies: [900, 1600],
    resource: { "service.name": "sales", "app.phone": "+14155550132" },
  },
  { id: "shared-1", trace: "c1", atMs: 0, latencies: [700] },
  { id: "shared-2", trace: "c1", atMs: 0, latencies: [700] },
  { id: "@eve", trace: "e1", atMs: 0, latencies: [-200], attributes: { ...hostile, ...IDS } },
];
const BULK = 2100;
let server, turns;

beforeAll(async () => {
  server = await serve(scratchFolder(), "--config", scratchFile("t.yaml", CONFIG));
  for (const file of ["kit", "pipecat/edge", "livekit/A"].flatMap(exportFiles)) await server.postFile(file);
  const spans = CALLS.flatMap(callSpans);
  spans.find((span) => span.attributes["gen_ai.conversation.id"] === "shared-2").attributes["app.phone"] =
    "+33142685300";
  await server.post(encodeJson(spans));
  await server.built();
  turns = await server.allTurns();
});
afterAll(cleanUp);

const fetchApi = (path, init?) => fetch(`${server.url}/api/v1/${path}`, init);
const search = (text) => `search=${encodeURIComponent(text)}`;
const callsFor = async (query) => (await server.get(`conversations?${query}`)).conversations.map(({ id }) => id).sort();
const waitOf = (turn) => turn.waitMs;

async function paged(list, query, limit) {
  const rows = [];
  for (let cursor = ""; cursor !== null;) {
    const page = await server.get(`${list}?${query}&limit=${limit}${cursor && `&cursor=${cursor}`}`);
    rows.push(...page[list]);
    cursor = page.nextCursor;
  }
  return rows;
}

describe("turns", () => {
  it.each([
    ["wait", waitOf],
    ["answer", (turn) => turn.answerMs],
    ["silence", (turn) => turn.longestSilenceMs],
    ["queue", (turn) => turn.queueMs],
    ["tool", (turn) => turn.stagesMs.tool],
  ])("page by %s through ties and unknown values, each turn once", async (order, valueOf) => {
    const expected = turns.toSorted((a, b) => (valueOf(b) ?? -1) - (valueOf(a) ?? -1) || (a.id < b.id ? 1 : -1));
    expect((await paged("turns", `sort=${order}`, 17)).map(({ id }) => id)).toEqual(expected.map(({ id }) => id));
  });

  it("are each held to their own service's budget", async () => {
    const limitOf = (turn) => (turn.dimensions.service === "sales" ? 1500 : 500);
    expect(await server.get("turn-totals")).toEqual({
      turns: turns.length,
      calls: new Set(turns.map((turn) => turn.conversationId)).size,
      measured: turns.filter((turn) => turn.latencyMs !== null).length,
      overBudget: turns.filter((turn) => turn.latencyMs > limitOf(turn)).length,
      unanswered: turns.filter((turn) => turn.outcome === "unanswered").length,
      services: ["bike-shop-agent", "nursery-agent", "sales", "support"],
      budgetMs: null,
      hidden: null,
    });
    expect(await server.get("turn-totals?service=sales&budget=cascade")).toMatchObject({
      overBudget: 2,
      budgetMs: 800,
    });
    expect((await server.get("turns?service=sales")).budgets).toMatchObject([{ budget: { totalMs: 1500 } }]);
    expect(await server.get("turn-totals?service=none")).toMatchObject({ turns: 0, overBudget: 0 });
  });

  const limitMs = (turn) => (turn.dimensions.service === "sales" ? 1500 : 500);
  const isBad = (turn) => turn.outcome !== null && turn.outcome !== "clean";
  const within = (ms, from, to) => ms !== null && ms >= from && ms < to;
  it.each([
    ["overBudget=latency", (turn) => turn.latencyMs > limitMs(turn)],
    ["overBudget=wait", (turn) => turn.waitMs > limitMs(turn) || (turn.noAudio && turn.failed)],
    ["minGapMs=-250&maxGapMs=-100", (turn) => within(turn.gapMs, -250, -100)],
    ["committedEarly=true&minCommitMs=0", (turn) => turn.committedEarly && turn.commitMs !== null],
    ["callHasBadOutcome=true", (turn) => turns.some((one) => one.conversationId === turn.conversationId && isBad(one))],
  ])("are exactly those that meet %s", async (query, meets) => {
    const expected = turns.filter(meets).map(({ id }) => id);
    expect(expected.length).toBeGreaterThan(0);
    expect((await server.allTurns(query)).map(({ id }) => id)).toEqual(expected);
  });
});

describe("conversations", () => {
  const startOf = (call) => Math.min(...call.map((turn) => Date.parse(turn.at) + turn.startsMs));

  it.each([
    ["worst", (call) => Math.max(...call.map((turn) => waitOf(turn) ?? -1)), (row) => row.worstTurn?.waitMs ?? -1],
    ["newest", startOf, (row) => Date.parse(row.startedAt)],
    ["oldest", (call) => -startOf(call), (row) => -Date.parse(row.startedAt)],
    [
      "longest",
      (call) => Math.max(...call.map((turn) => Date.parse(turn.at) + turn.endsMs)) - startOf(call),
      (row) => row.lengthMs,
    ],
    ["turns", (call) => call.length, (row) => row.turns],
    [
      "trouble",
      (call) => call.filter(({ outcome }) => outcome && outcome !== "clean").length,
      ({ outcomes }) => outcomes.cut_off + outcomes.collision + outcomes.dead_air + outcomes.unanswered,
    ],
  ])("agree with their turns in the order %s", async (order, recompute, shown) => {
    const expected = [...groupBy(turns, (turn) => turn.conversationId)].map(([id, call]) => [id, recompute(call)]);
    const rows = await paged("conversations", `sort=${order}`, 3);
    expect(rows.map(shown)).toEqual(expected.map(([, value]) => value).sort((a, b) => b - a));
    expect(new Map(rows.map((row) => [row.id, shown(row)]))).toEqual(new Map(expected));
  });

  it("are picked by one turn, described by all, and rank an unanswered turn by its wait", async () => {
    const query = "minLatencyMs=300&maxLatencyMs=301&from=2026-12-01T09:00:39Z&to=2026-12-01T09:00:41Z";
    expect((await server.get(`conversations?${query}`)).conversations).toMatchObject([
      {
        id: "ada-monday",
        startedAt: "2026-12-01T08:59:59.000Z",
        lengthMs: 43_300,
        turns: 4,
        outcomes: { clean: 2, dead_air: 1, unanswered: 1 },
        ended: true,
        endReason: "hung_up",
        worstTurn: { waitMs: 9000, latencyMs: null, service: "support" },
        dimensions: { customer: ["Zoë & Co"] },
      },
    ]);
    expect(await server.get(`conversation-totals?${query}`)).toMatchObject({
      calls: 1,
      withBadOutcome: 1,
      longestWaitMs: 9000,
    });
    expect(await server.get("conversation-totals?service=none")).toMatchObject({ calls: 0, longestWaitMs: null });
  });
});

describe("search", () => {
  it.each([
    ["ADA-", ["ada-monday", "ada-tuesday"]],
    ["ZOË", ["ada-monday"]],
    ["b1b1b1b1", ["bob"]],
    ["-5", ["@eve"]],
    ["ad", []],
    ["sales", []],
    ["%' OR 1 --", []],
    ["tel:+442079460958", ["ada-monday", "ada-tuesday"]],
    ["(415) 555-0132", ["bob"]],
    ["+33 1 42 68 53 00", ["shared-2"]],
    ["+442079460959", []],
  ])("for %s finds %j", async (text, calls) => expect(await callsFor(search(text))).toEqual(calls));

  it("finds one turn by its id, and every turn of a call by its lookup key, after a rebuild too", async () => {
    expect(await server.allTurns(search(turns[5].id))).toEqual([turns[5]]);
    await fetchApi("rebuild", { method: "POST" });
    expect(await server.allTurns(search("+442079460958"))).toEqual(
      turns.filter((turn) => turn.conversationId.startsWith("ada-")),
    );
    expect(Object.keys(turns.find((turn) => turn.conversationId === "ada-tuesday").dimensions)).toEqual(["service"]);
  });

  it("counts what the range and the filters hide", async () => {
    const query = `${search("+442079460958")}&from=2026-12-02&outcome=clean`;
    expect(await server.get(`turn-totals?${query}`)).toMatchObject({ turns: 1, hidden: { byRange: 2, byFilters: 2 } });
    expect(await server.get(`conversation-totals?${query}`)).toMatchObject({
      calls: 1,
      hidden: { byRange: 1, byFilters: 0 },
    });
  });
});

describe("an export", () => {
  async function table(path) {
    const text = Buffer.from(await (await fetchApi(path)).arrayBuffer()).toString();
    expect(text[0]).toBe("\uFEFF");
    const cellsOf = (line) =>
      [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(
        ([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain,
      );
    const [headings, ...rows] = text.slice(1, -2).split("\r\n").map(cellsOf);
    return rows.map((row) => Object.fromEntries(headings.map((heading, position) => [heading, row[position]])));
  }

  it("runs no formula, and keeps numbers as numbers and null as nothing", async () => {
    expect(await table("turns.csv?conversationId=@eve&timeZone=Asia/Kolkata")).toMatchObject([
      {
        conversationId: "'@eve",
        "time (Asia/Kolkata)": "2026-12-01 14:30:00",
        gapMs: "-200",
        latencyMs: "",
        failed: "false",
        "dimension.customer": `'=HYPERLINK("x"),\n`,
        "dimension.tag.balance": "-5",
        "dimension.tag.sum": "'-5+1",
        otherDimensions: "",
      },
    ]);
    expect(await table(`conversations.csv?${search("020 7946 0958")}`)).toMatchObject([
      { id: "ada-monday", worstWaitMs: "9000", "outcomes.unanswered": "1", "dimension.customer": "Zoë & Co" },
      { id: "ada-tuesday", worstWaitMs: "600", endReason: "", "dimension.customer": "" },
    ]);
    expect(await table("turns.csv?service=none")).toEqual([]);
  });

  async function sheet(path) {
    const [{ data }] = await readSheets(Buffer.from(await (await fetchApi(path)).arrayBuffer()), { trim: false });
    return data.slice(1).map((row) => Object.fromEntries(data[0].map((heading, position) => [heading, row[position]])));
  }

  it("keeps ids and formulas as the text they are in XLSX", async () => {
    expect(await sheet("turns.xlsx?conversationId=@eve")).toMatchObject([
      {
        ...{ conversationId: "@eve", gapMs: -200, latencyMs: null, failed: false },
        ...{ "dimension.tag.a": "00123", "dimension.tag.b": "1.10", "dimension.tag.c": "12345678901234567890" },
        "dimension.tag.d": "<b>&",
        "dimension.customer": '=HYPERLINK("x"),\n',
      },
    ]);
  });

  it("holds every row, over more than one page", async () => {
    const resource = { "service.name": "bulk" };
    const plan = (number) => ({ id: `n${number}`, trace: `f${number}f`, atMs: 0, latencies: [500], resource });
    await server.post(encodeJson(Array.from({ length: BULK }, (_, number) => callSpans(plan(number))).flat()));
    await server.built();
    for (const list of ["turns", "conversations"]) {
      const ids = (await table(`${list}.csv?service=bulk`)).map(({ id }) => id);
      expect((await sheet(`${list}.xlsx?service=bulk`)).map(({ id }) => id)).toEqual(ids);
      expect([ids.length, new Set(ids).size]).toEqual([BULK, BULK]);
    }
  });
});

it.each([
  ["conversations?cursor=x", "cursor"],
  [`conversations?cursor=newest_1_${"a".repeat(32)}`, "sort=newest"],
  ["turns.csv?timeZone=Mars", "timeZone"],
  [`turns?search=${"x".repeat(301)}`, "search"],
])("refuses a bad request, case %#", async (path, message) => {
  expect((await server.get(path)).error).toEqual({
    code: "invalid_request",
    message: expect.stringContaining(message),
  });
});

it("has a lookup key in no table, after all those searches", async () => {
  await server.stop();
  const db = await openDatabase({ directory: server.directory });
  const tables = await db.read.rows(
    z.object({ name: z.string() }),
    raw("SELECT name FROM system.tables WHERE database = currentDatabase()"),
  );
  let stored = "";
  for (const { name } of tables)
    stored += JSON.stringify(await db.read.rows(z.unknown(), raw(`SELECT * FROM ${name}`)));
  await db.close();
  expect(stored).toContain("Zoë & Co");
  expect(stored.match(/7946 ?0958|4155550132|142685300/)).toBeNull();
});
