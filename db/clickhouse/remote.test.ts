import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { z } from "zod";
import { BatchFollower, LATE_INSERT_WINDOW_MS } from "../../collector/build/batch-follower";
import { DAY_MS } from "../../lib/base/duration";
import { REPLICA_DOWN } from "../../testing/clickhouse/nodes";
import { CLUSTER, TARGET, testServer } from "../../testing/clickhouse/server";
import { spansOf, turnsFrom } from "../../testing/fixtures";
import { everything, newBuilder, newDataManager, store, storedTurns } from "../../testing/storage";
import { spanFacts } from "../queries/sources/facts";
import { batchesSince } from "../spans/spans";
import { mutate } from "../upkeep/mutations";
import { dropExpired } from "../upkeep/retention";
import { tablesOf } from "../upkeep/tables";
import { openDatabase } from "./database";
import { Layout } from "./layout";
import { raw, sql } from "./sql";

const kit = spansOf("kit");
const [{ conversationId }] = turnsFrom(kit);

let server, place, db;
beforeAll(async () => {
  server = await testServer();
  db = await openDatabase((place = server.newDatabase(CLUSTER)));
  await store(db, kit);
});
afterAll(async () => {
  await db.close();
  await server.close();
});

it("finds spans from a time before 1970, and none from one after 2149", async () => {
  expect(await batchesSince(db.read, -LATE_INSERT_WINDOW_MS)).toMatchObject([{ spans: kit.length }]);
  expect(await batchesSince(db.read, Date.UTC(2200, 0))).toEqual([]);
  expect((await spanFacts(db.read, { fromMs: 0 })).size).toBe(1);
});

it("keeps the message and code of an error that comes after the first rows", async () => {
  const query = raw("SELECT throwIf(number = 900000, 'late trouble') FROM numbers(1000000)");
  await expect(db.upkeep.command(query)).rejects.toMatchObject({
    message: expect.stringContaining("late trouble"),
    cause: { code: "395" },
  });
});

it("reports a mutation that fails, and does not leave it to be tried for ever", async () => {
  const set = [raw("kind = throwIf(kind < 100, 'no good')")];
  await expect(mutate(db, { table: "spans", where: raw("true"), set })).rejects.toThrow("no good");
  const left = sql`SELECT command FROM ${db.layout.system("mutations")} WHERE database = ${db.layout.database} AND table = ${db.layout.localName("spans")}`;
  expect(await db.read.rows(z.unknown(), left)).toEqual([]);
});

it.each([
  ["25.3.14.14", "it is version 25.3.14.14, and Turnscope needs 25.8 or later"],
  ["24.12.1.1", "it is version 24.12.1.1"],
  ["<html>", "not ClickHouse"],
])("refuses a server that answers %s, before any other statement", async (version, message) => {
  const answer = vi.fn((_, response) => response.end(`${version}\n`));
  const old = createServer(answer).listen(0, "127.0.0.1");
  await once(old, "listening");
  await expect(openDatabase({ url: `http://127.0.0.1:${old.address().port}/turnscope` })).rejects.toThrow(message);
  old.close();
  expect(answer).toHaveBeenCalledOnce();
});

it.runIf(TARGET.name === "node")("needs the password, and has no rights beyond its database", async () => {
  const url = Object.assign(new URL(place.url), { password: "mistyped" }).href;
  await expect(openDatabase({ url })).rejects.toThrow("Authentication failed");
  await expect(openDatabase({ url: new URL("/other", place.url).href })).rejects.toThrow("Not enough privileges");
});

// Replicas cannot be run here, so most of this goes by what is sent.
describe.runIf(TARGET.name === "shards")("with replicas", () => {
  const lastSent = (pattern) => {
    const { text, settings } = server.proxy.requests.findLast(({ text }) => pattern.test(text));
    const own = [
      ...text
        .split("SETTINGS ")
        .at(-1)
        .matchAll(/(\w+) = '?(\w+)/g),
    ].map((match) => match.slice(1));
    return { ...settings, ...Object.fromEntries(own) };
  };

  it("lets no replica answer the builder that lags past its window, and no shard be skipped", async () => {
    await new BatchFollower(db.build).step({ absorb: async () => ({ sinceMs: 0, queuedSpans: 0 }) });
    const settings = lastSent(/GROUP BY received, batch/);
    expect(settings).toMatchObject({
      fallback_to_stale_replicas_for_distributed_queries: "0",
      skip_unavailable_shards: "0",
    });
    // An insert may take the other half.
    const delayMs = 1000 * settings.max_replica_delay_for_distributed_queries;
    expect(delayMs > 0 && delayMs < LATE_INSERT_WINDOW_MS / 2).toBe(true);
  });

  it("has a restore and an erasure wait for every replica", async () => {
    const backup = [];
    for await (const piece of newDataManager(db).backup()) backup.push(Buffer.from(piece));
    await newDataManager(db).restore(ReadableStream.from(backup), true);
    await newDataManager(db).erase(conversationId);
    for (const pattern of [/^TRUNCATE/, /ATTACH PARTITION/]) expect(lastSent(pattern).alter_sync).toBe("2");
    expect(lastSent(/ DELETE WHERE/).mutations_sync).toBe("2");
  });

  it("gives a restore's table a path of its own in Keeper", async () => {
    // Straight to a node, which makes the replicated tables that the proxy would turn into plain ones.
    const { url } = server.newDatabase();
    const node = await openDatabase({ url: new URL(new URL(url).pathname, TARGET.urls[0]).href });
    const layout = new Layout(node.layout.database, CLUSTER);
    const run = async (statements) => {
      for (const { text } of statements) await node.upkeep.command(raw(text.replace(/ ON CLUSTER '\w+'/, "")));
    };
    await run(["spans", "turns"].flatMap((name) => node.layout.drop(name)));
    for (const [name, engine] of Object.entries({ spans: "MergeTree", turns: "ReplacingMergeTree(version)" }))
      await run(layout.translate(`CREATE TABLE IF NOT EXISTS ${name} (version UInt64) ENGINE = ${engine} ORDER BY ()`));
    for (const model of await tablesOf({ ...node, layout })) await run(layout.createLike(`new_${model.name}`, model));
    const copies = raw(
      "SELECT engine_full FROM system.tables WHERE database = currentDatabase() AND name LIKE 'new%local' ORDER BY name",
    );
    expect((await node.read.rows(z.object({ engine_full: z.string() }), copies)).map((row) => row.engine_full)).toEqual(
      [
        expect.stringMatching(/^ReplicatedMergeTree\('[^']*\/new_spans_local', '\{replica\}'\)/),
        expect.stringMatching(/^ReplicatedReplacingMergeTree\('[^']*\/new_turns_local', '\{replica\}', version\)/),
      ],
    );
    await node.close();
  });

  it("builds and drops expired days while one is down, and refuses to erase or restore", async () => {
    const db = await openDatabase(server.newDatabase(REPLICA_DOWN));
    await store(db, kit, Date.now() - 4 * DAY_MS);
    const builder = newBuilder(db);
    await builder.catchUp();
    await builder.stop();
    await expect(newDataManager(db).erase(conversationId)).rejects.toThrow("every replica, and 1 did not");
    await expect(newDataManager(db).restore(ReadableStream.from([]), true)).rejects.toThrow("needs every replica");
    expect((await everything(db)).spans).toHaveLength(kit.length);

    await dropExpired(db, { spans: "2d" }, Date.now(), async () => undefined);
    expect([(await everything(db)).spans, await storedTurns(db)]).toEqual([[], turnsFrom(kit)]);
    expect(lastSent(/DROP PARTITION/)).toMatchObject({
      alter_sync: "1",
      distributed_ddl_output_mode: "throw_only_active",
    });
    await db.close();
  });
});
