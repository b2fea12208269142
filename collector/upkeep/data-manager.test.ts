import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, beforeEach, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { openDatabase } from "../../db/clickhouse/database";
import { raw } from "../../db/clickhouse/sql";
import { SCHEMA } from "../../db/migrations/migrate";
import { summaryOf } from "../../db/queries/overview/turn-figures";
import { loadCheckpoint, saveCheckpoint } from "../../db/spans/checkpoints";
import { isSampled } from "../../db/turns/sample";
import { hashWith, lookupHashes, receiversLookupSecret } from "../../db/spans/lookup-secrets";
import { insertProblems } from "../../db/spans/problems";
import { spansOfTraces } from "../../db/spans/spans";
import { dropExpired, retainedAs } from "../../db/upkeep/retention";
import { holdsRealCalls } from "../../db/upkeep/simulated";
import { tablesOf } from "../../db/upkeep/tables";
import { DAY_MS } from "../../lib/base/duration";
import { settingsSchema } from "../../lib/settings";
import { cleanUp, scratchFolder } from "../../testing/command";
import { byEnd, spansOf, turnsFrom } from "../../testing/fixtures";
import { turn } from "../../testing/kit-spans";
import { emptyTables, everything, newBuilder, newDataManager, rollUp, store, storedTurns } from "../../testing/storage";

let db;
beforeAll(async () => void (db = await openDatabase({ directory: scratchFolder() })));
beforeEach(() => emptyTables(db));
afterAll(async () => {
  await db.close();
  await cleanUp();
});

const kit = byEnd(spansOf("kit"));
const [{ traceId }] = kit;
const [{ conversationId, id: turnId }] = turnsFrom(kit);
const run = (statement) => db.build.command(raw(statement));

it("accounts for every table, and for every column's way into a backup", async () => {
  const tables = await tablesOf(db);
  expect(Object.fromEntries(tables.map((table) => [table.name, retainedAs(table) ?? "for ever"]))).toEqual({
    spans: "spans",
    turns: "turns",
    turn_samples: "turns",
    expired_traces: "turns",
    engine_samples: "turns",
    engine_pushes: "turns",
    problems: "turns",
    rollups: "rollups",
    rollup_changes: "rollups",
    rollup_slices: "rollups",
    checkpoints: "for ever",
    rederivations: "for ever",
    preferences: "for ever",
    incidents: "for ever",
    outbox: "for ever",
    known_traces: "for ever",
    channel_attempts: "for ever",
  });
  const inDatabase = await db.read.rows(
    z.object({ name: z.string() }),
    raw("SELECT name FROM system.tables WHERE database = currentDatabase() AND NOT endsWith(name, '_local')"),
  );
  expect(inDatabase.map(({ name }) => name).sort()).toEqual([...tables.map(({ name }) => name), "migrations"].sort());
  for (const { name: table, columns } of tables) {
    const names = columns.map(({ name }) => name);
    const ofBytes = columns.filter(({ type }) => /FixedString|(?<!Simple)AggregateFunction/.test(type));
    for (const { name } of ofBytes) expect(names, `JSON cannot hold ${table}.${name}`).toContain(`${name}_hex`);
    if (!["turns", "turn_samples"].includes(table))
      expect(names, `erase does not look at this in ${table}`).not.toContain("conversation_id");
  }
});

it("starts a shard from where every shard of an earlier split had got to", async () => {
  const shards = (count) => Array.from({ length: count }, (_, index) => ({ index, count }));
  const starts = (count) => Promise.all(shards(count).map((shard) => loadCheckpoint(db.build, shard)));
  await saveCheckpoint(db.build, 100);
  await saveCheckpoint(db.build, 900, shards(2)[0]);
  expect([await starts(2), await starts(3)]).toEqual([
    [900, 100],
    [100, 100, 100],
  ]);
  await saveCheckpoint(db.build, 500, shards(2)[1]);
  expect([await starts(1), await starts(3)]).toEqual([[500], [500, 500, 500]]);
});

describe("retention", () => {
  const nowMs = Date.now();
  const expire = (retention, atMs = nowMs) => dropExpired(db, retention, atMs, async () => undefined);
  const spanCount = async () => (await spansOfTraces(db.read, [traceId])).length;

  it.each([
    ["all its spans", kit.length],
    ["the first of its two days", 40],
  ])("keeps a call's turns through a rebuild and a late span, once %s expired", async (_, old) => {
    await store(db, kit.slice(0, old), nowMs - 4 * DAY_MS);
    await store(db, kit.slice(old), nowMs - DAY_MS);
    await expire({ spans: "2d" });
    expect(await spanCount(), "spans with no turns yet stay").toBe(kit.length);
    const first = newBuilder(db);
    await first.catchUp();
    await first.stop();
    await expire({});
    expect(await spanCount()).toBe(kit.length);
    await expire({ spans: "2d" });
    expect([await spanCount(), await holdsRealCalls(db.read)]).toEqual([kit.length - old, true]);

    const problems = { countUnreadable: vi.fn() };
    const builder = newBuilder(db, undefined, problems);
    expect(await builder.rebuildPage(null)).toMatchObject({ rowsWritten: 0 });
    await store(db, kit.slice(5, 9));
    await builder.catchUp();
    expect(await storedTurns(db)).toEqual(turnsFrom(kit));
    expect(problems.countUnreadable).toHaveBeenCalledWith(traceId, expect.stringContaining("expired"));
  });

  it("drops a day of turns once it is rolled up and all of it is too old, and its rollups later", async () => {
    await store(db, kit);
    await newBuilder(db).catchUp();
    const summary = await summaryOf(db.read, {});
    const dayEndMs = Math.ceil(Date.parse((await storedTurns(db)).at(-1).at) / DAY_MS) * DAY_MS;
    const retention = { turns: "3d", rollups: "10d" };
    const turnsLeftAt = async (atMs) => expire(retention, atMs).then(async () => (await storedTurns(db)).length);
    expect(await turnsLeftAt(dayEndMs + 20 * DAY_MS), "not rolled up").toBe(20);
    await rollUp(db);
    expect([await turnsLeftAt(dayEndMs + 3 * DAY_MS - 1), await turnsLeftAt(dayEndMs + 3 * DAY_MS)]).toEqual([20, 0]);
    expect([await summaryOf(db.read, {}), await spanCount()]).toEqual([summary, kit.length]);
    await expire(retention, dayEndMs + 10 * DAY_MS);
    expect((await summaryOf(db.read, {})).turns).toBe(0);
  });

  it("refuses to keep rollups for less long than turns", () => {
    const isValid = (retention) => settingsSchema.safeParse({ retention }).success;
    const tried = [{ turns: "9d" }, { turns: "7d", rollups: "1w" }, { turns: "8d", rollups: "1w" }, { rollups: "1w" }];
    expect(tried.map(isValid)).toEqual([true, true, false, false]);
  });
});

describe("a backup", () => {
  async function backUp() {
    let text = "";
    for await (const piece of newDataManager(db).backup()) text += piece;
    return text;
  }
  async function* inPieces(content) {
    const bytes = Buffer.from(content);
    for (let at = 0; at < bytes.length; at += 1000) yield bytes.subarray(at, at + 1000);
  }
  const restore = (content, replace = false, builder = undefined) =>
    newDataManager(db, builder).restore(inPieces(content), replace);
  const dataOf = async () => {
    const { rollup_changes, preferences, ...rest } = await everything(db);
    return { ...rest, preferences: preferences.filter((row) => !row.includes("rewritten")) };
  };

  it("round-trips every column of every table, whatever it holds", async () => {
    await store(db, [...kit, { ...kit[0], spanId: "ff".repeat(8), name: 'a "b"\n\\ \u2028 \0 é 😀' }]);
    const builder = newBuilder(db);
    await builder.catchUp();
    await builder.stop();
    await rollUp(db);
    await receiversLookupSecret(db.ingest);
    const held = await everything(db);
    // ClickHouse 25 can read a decimal fraction one bit off.
    const { isInexact } = await db.read.one(z.any(), raw("SELECT version() LIKE '25.%' AS isInexact"));
    for (const { name, columns } of await tablesOf(db)) {
      if (held[name].length > 0) continue;
      const filled = columns.filter(({ kind, name }) => (kind === "" || kind === "DEFAULT") && name !== "at_ms");
      const structure = filled.map(({ name, type }) => `${name} ${type}`).join();
      const valueOf = ({ name, type }) => {
        if (/^(UInt8|Bool)$/.test(type)) return 0;
        if (isInexact && type.includes("Float") && !type.startsWith("Map")) return `toInt16(cityHash64(${name})) / 4`;
        return /^(LowCardinality\()?(Nullable\()?String/.test(type) ? `hex(${name})` : name;
      };
      await run(`INSERT INTO ${name} (${filled.map(({ name }) => name)})
        SELECT ${filled.map(valueOf)} FROM generateRandom('${structure}', 1, 4, 0) LIMIT 5`);
    }
    const before = await dataOf();
    const text = await backUp();
    await emptyTables(db);
    await restore(gzipSync(text));
    expect(Object.keys(before).filter((name) => before[name].length === 0)).toEqual([]);
    expect(await dataOf()).toEqual(before);
  });

  it("changes nothing unless it is whole, known and wanted, and never doubles", async () => {
    await store(db, kit);
    const text = await backUp();
    await emptyTables(db);
    await store(db, spansOf("pipecat/A"));
    const builder = newBuilder(db);
    await builder.catchUp();
    const hash = hashWith(await receiversLookupSecret(db.ingest));
    const before = await everything(db);
    for (const [content, message] of [
      ["", "not a Turnscope backup"],
      ["PK\x03\x04".repeat(5000), "not a Turnscope backup"],
      [gzipSync('{"resourceSpans":[]}\n'), "not a Turnscope backup"],
      [gzipSync(text).subarray(0, -4), "cut short"],
      [text.slice(0, text.lastIndexOf('{"sha256"')), "cut short"],
      [text.replace("voice.turn", "voice.tern"), "damaged"],
      [text + text, "damaged"],
      [text.replace('"format":1', '"format":2'), "newer Turnscope"],
      [text.replace(`"schema":${SCHEMA}`, `"schema":${SCHEMA + 1}`), "newer Turnscope"],
      [text.replace('"holds":"real"', '"holds":"simulated"'), "simulated"],
      [text.replace('"table":"spans"', '"table":"spans`; DROP TABLE turns"'), "does not know"],
    ])
      await expect(restore(content, true), message).rejects.toThrow(message);
    await expect(restore(text)).rejects.toThrow("--replace");
    expect(await everything(db)).toEqual(before);

    // Its spans had no turns yet, and lie behind this builder's checkpoint.
    for (let round = 0; round < 2; round++) await restore(text, true, builder);
    await builder.catchUp();
    expect(await storedTurns(db)).toEqual(turnsFrom(kit));
    expect((await everything(db)).spans).toHaveLength(kit.length);
    expect((await lookupHashes(db.read)).map((known) => known("x"))).toEqual([hash("x")]);
  });
});

describe("erasing", () => {
  it("takes a conversation out of the stored sample", async () => {
    const sampled = Array.from({ length: 99 }, (_, n) => String(n).padStart(32, "a")).find(isSampled);
    await store(
      db,
      kit.map((span) => ({ ...span, traceId: sampled })),
    );
    await newBuilder(db).catchUp();
    expect((await everything(db)).turn_samples.length).toBeGreaterThanOrEqual(20);
    await newDataManager(db).erase(conversationId);
    expect((await everything(db)).turn_samples).toEqual([]);
  });

  it("takes a conversation out of every table, the rollups and the builder, and leaves the rest", async () => {
    const builder = newBuilder(db);
    const others = spansOf("pipecat/A");
    await store(db, [...kit.slice(0, -1), ...others]);
    await builder.catchUp();
    await rollUp(db);
    await run(`INSERT INTO incidents (id, record) VALUES ('i', '{"exampleTurnIds":["${turnId}"]}')`);
    await run(`INSERT INTO outbox (notification) VALUES ('{"exampleUrls":["/turn/?id=${turnId}"]}')`);
    await insertProblems(
      db.build,
      [{ reason: "unreadable_trace", times: 1, spans: 0, example: `Trace ${traceId}` }],
      1,
    );

    // The change to the rollups is noticed only if it comes after they were made.
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 180_000 });
    const erased = await newDataManager(db, builder)
      .erase(conversationId)
      .finally(() => vi.useRealTimers());
    expect(erased).toEqual({ spans: kit.length - 1, turns: 20, detachedParts: 0 });
    const left = await everything(db);
    for (const sign of [conversationId, traceId]) expect(JSON.stringify(left)).not.toContain(sign);
    expect([left.incidents.length, left.outbox.length, left.spans.length]).toEqual([1, 1, others.length]);
    expect([left.turns.length, (await summaryOf(db.read, {})).turns]).toEqual([10, 10]);

    // The call's last span would end its last turn, if the builder still held that.
    await store(db, kit.slice(-1));
    await builder.catchUp();
    expect(await storedTurns(db)).toEqual(turnsFrom(others));
  });

  it("takes one call out of a trace that it shares, and one that has no turns yet", async () => {
    const call = (id, at) =>
      turn({ speech: [at, at + 500], audio: [at + 900, at + 2000], attributes: { "gen_ai.conversation.id": id } });
    const [stays, goes] = [call("1", 0), call("12", 60_000)];
    await store(db, [...stays, ...goes]);
    await newBuilder(db).catchUp();
    await store(
      db,
      call("12", 90_000).map((span) => ({ ...span, traceId: "b".repeat(32) })),
    );
    expect(await newDataManager(db).erase("12")).toMatchObject({ spans: 2, turns: 1 });
    await newBuilder(db).rebuildPage(null);
    expect(await storedTurns(db)).toMatchObject([{ conversationId: "1" }]);
    expect((await everything(db)).spans).toHaveLength(1);
  });
});
