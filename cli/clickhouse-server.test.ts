import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import { openDatabase } from "../db/clickhouse/database";
import { raw } from "../db/clickhouse/sql";
import { SCHEMA, TABLE_NAMES } from "../db/migrations/migrate";
import { saveCheckpoint } from "../db/spans/checkpoints";
import { encodeJson } from "../lib/otlp/encode";
import { breakableLink } from "../testing/clickhouse/breakable-link";
import { CLUSTER, testServer } from "../testing/clickhouse/server";
import { cleanUp, FREE_PORTS, scratchFolder, start, turnscope } from "../testing/command";
import { byEnd, fixture, readJson, spansOf } from "../testing/fixtures";
import { everything } from "../testing/storage";
import { turnsBuilt } from "./client/built-turns";

let server;
beforeAll(async () => void (server = await testServer()));
afterAll(async () => {
  await cleanUp();
  await server.close();
});

const flagsFor = ({ url, cluster }) => ["--clickhouse-url", url, ...(cluster ? ["--clickhouse-cluster", cluster] : [])];
const serveOn = (place, ...args) => start(["serve", ...FREE_PORTS, ...flagsFor(place), ...args]);
const asItIs = { parse: (row) => row };

const callNumber = (number) =>
  byEnd(spansOf("kit")).map((span) => ({
    ...span,
    traceId: number.toString(16).padStart(32, "0"),
    attributes: Object.fromEntries(
      Object.entries(span.attributes).map(([key, value]) => [
        key,
        /conversation.id$/.test(key) ? `call-${number}` : value,
      ]),
    ),
  }));

it("has check wait for a builder that has not reached the run", async () => {
  const place = server.newDatabase(CLUSTER);
  const api = await serveOn(place, "--role", "receiver,api");
  await api.postFile(fixture("kit/conversation.otlp.json"));
  expect(await api.get("builder")).toMatchObject({ shard: null, builtUntil: null });
  const checking = turnscope("check", "--url", api.url, "--p99", "800", "--json");
  const ofFile = await turnscope("check", fixture("kit/conversation.otlp.json"), "--p99", "800", "--json");
  const builder = await serveOn(place, "--role", "builder");
  const { status, stdout } = await checking;
  expect([status, JSON.parse(stdout).checks]).toEqual([1, JSON.parse(ofFile.stdout).checks]);
  await Promise.all([api.stop(), builder.stop()]);
});

it("runs two receivers and two builders that migrate at once, through an outage and a change of shards", async () => {
  const direct = server.newDatabase(CLUSTER);
  const link = await breakableLink(direct.url);
  const place = { ...direct, url: link.url };
  const [one, two, ...builders] = await Promise.all([
    serveOn(place, "--role", "receiver,api"),
    serveOn(place, "--role", "receiver"),
    serveOn(place, "--role", "builder,api", "--shard", "0/2"),
    serveOn(place, "--role", "builder", "--shard", "1/2"),
  ]);
  const { summary } = readJson(fixture("kit/expected.json"));
  const expectCalls = async (count) => {
    const latencyMs = { ...summary.latencyMs, count: count * summary.latencyMs.count };
    expect(await one.get("summary")).toMatchObject({ turns: count * summary.turns, latencyMs });
  };
  /** Each receiver gets every other span of a call. */
  const send = async (number) => {
    const half = (side) => encodeJson(callNumber(number).filter((_, position) => position % 2 === side));
    return (await Promise.all([one.post(half(0)), two.post(half(1))])).map((reply) => reply.status);
  };

  for (const number of [1, 2]) expect(await send(number)).toEqual([200, 200]);
  link.cut();
  expect(await send(3)).toEqual([503, 503]);
  expect((await fetch(`${one.url}/readyz`)).status).toBe(503);
  expect((await one.get("summary")).error.code).toBe("storage_unavailable");
  await link.mend();
  for (const number of [3, 4]) expect(await send(number)).toEqual([200, 200]);
  await one.built();
  await expectCalls(4);
  await expect
    .poll(async () => (await one.get("status")).problems)
    .toMatchObject([{ reason: "storage_failed", times: 2 }]);

  expect((await builders[0].postFile(fixture("kit/conversation.otlp.json"))).status).toBe(404);
  expect((await turnscope("rebuild", "--url", one.url)).stderr).toContain("builder role");
  expect((await turnscope("rebuild", "--url", builders[0].url)).stdout).toMatch(
    /from 2 traces; nothing.*\n.*shard 0\/2/,
  );

  // The odd trace waits for its builder, which never comes back. One builder then takes over from both.
  expect(await builders[1].stop()).toBe(0);
  for (const number of [5, 6]) expect(await send(number)).toEqual([200, 200]);
  await vi.waitFor(() => expectCalls(5), 30_000);
  for (const { url } of [one, builders[0]])
    await expect(turnsBuilt(url, 1000)).rejects.toThrow("a builder runs for every shard");
  expect(await builders[0].stop()).toBe(0);
  const only = await serveOn(place, "--role", "builder");
  await one.built();
  await expectCalls(6);
  expect(await Promise.all([one, two, only].map((process) => process.stop()))).toEqual([0, 0, 0]);
  link.cut();

  const file = join(scratchFolder(), "backup");
  expect(await turnscope("backup", file, ...flagsFor(direct))).toMatchObject({ status: 0 });
  const copy = server.newDatabase(CLUSTER);
  expect((await turnscope("backup", file, ...flagsFor(copy))).stderr).toContain("no Turnscope data");
  expect(await turnscope("restore", file, ...flagsFor(copy))).toMatchObject({ status: 0 });
  const [from, to] = await Promise.all([direct, copy].map((location) => openDatabase(location)));
  const [saved, restored] = await Promise.all([from, to].map(everything));
  await Promise.all([from.close(), to.close()]);
  expect({ ...restored, preferences: [] }).toEqual({ ...saved, preferences: [] });
});

it("sheds load at a receiver while a builder in another process is far behind", async () => {
  const place = server.newDatabase();
  const db = await openDatabase(place);
  await saveCheckpoint(db.build, Date.now() - 300_000, { index: 0, count: 2 });
  await saveCheckpoint(db.build, Date.now(), { index: 1, count: 2 });
  await db.build.command(raw("INSERT INTO spans (received) SELECT now() - 130 FROM numbers(50001)"));
  const receiver = await serveOn(place, "--role", "receiver");
  const answer = async () => {
    const { status, headers } = await receiver.post(encodeJson(callNumber(1).slice(0, 1)));
    return status === 200 ? "stored" : `retry after ${headers.get("retry-after")}`;
  };
  await expect.poll(answer).toMatch(/retry after \d/);
  await saveCheckpoint(db.build, Date.now(), { index: 0, count: 2 });
  await expect.poll(answer).toBe("stored");
  await Promise.all([receiver.stop(), db.close()]);

  if (CLUSTER) await expect(openDatabase({ ...place, cluster: CLUSTER })).rejects.toThrow("set up without");
});

it.runIf(CLUSTER)("shards what has a trace by it, and refuses a newer database without a write", async () => {
  const place = server.newDatabase(CLUSTER);
  const db = await openDatabase(place);
  const tables = () =>
    db.read.rows(
      asItIs,
      raw("SELECT name, create_table_query AS ddl FROM system.tables WHERE database = currentDatabase() ORDER BY name"),
    );
  const before = await tables();
  const shardKeys = Object.fromEntries(before.map(({ name, ddl }) => [name, /_local', (.*)\)$/.exec(ddl)?.[1]]));
  for (const name of TABLE_NAMES) {
    expect(shardKeys[name], name).toBe(
      ["spans", "turns", "turn_samples", "expired_traces", "known_traces"].includes(name)
        ? "cityHash64(trace)"
        : "toUInt8(0)",
    );
    const sent = server.proxy?.requests.findLast(
      ({ text }) => text.includes(`\`${name}_local\` ON CLUSTER`) && text.startsWith("CREATE"),
    );
    expect(sent?.text ?? before.find((table) => table.name === `${name}_local`).ddl).toMatch(
      /ENGINE = Replicated\w*MergeTree/,
    );
  }
  await expect(openDatabase({ url: place.url })).rejects.toThrow("--clickhouse-cluster");

  await db.build.insert("migrations", ["number"], [[SCHEMA + 1]]);
  await expect(openDatabase(place)).rejects.toThrow("newer Turnscope");
  expect([await tables(), Object.values(await everything(db)).flat()]).toEqual([before, []]);
  await db.close();
});
