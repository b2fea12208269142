// A ClickHouse server, cluster or Cloud service, over HTTP.
import { randomUUID } from "node:crypto";
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from "@clickhouse/client";
import { codeOf, InputError } from "../lib/errors";
import { storageError, type Backend } from "./connections";
import { Layout } from "./layout";

const UNKNOWN_DATABASE = "81";
const NAME = /^[\w.-]+$/;
const STREAM_IDLE_MS = 3_600_000;

/** An asynchronous insert could be acknowledged before it is on disk. */
const ALWAYS: ClickHouseSettings = { async_insert: 0 };

/** On Cloud, any node may answer, and must first catch up with the others. A single server ignores it. */
const WITHOUT_CLUSTER: ClickHouseSettings = { select_sequential_consistency: "1" };

const WITH_CLUSTER: ClickHouseSettings = {
  // An insert returns once most replicas of each shard have it.
  distributed_foreground_insert: 1,
  insert_quorum: "auto",
  insert_quorum_timeout: 20_000,
  // Reads and writes go to the same replica of a shard, whichever node is asked, so a read sees what was written.
  load_balancing: "in_order",
  prefer_localhost_replica: 0,
  // A subquery runs once, over all shards: a conversation's traces can lie on several.
  distributed_product_mode: "global",
};

export async function openServer(address: string, cluster?: string): Promise<{ backend: Backend; layout: Layout }> {
  const url = /^https?:\/\//.test(address) && URL.canParse(address) ? new URL(address) : null;
  const database = url?.pathname.replace(/^\/|\/$/g, "") || "default";
  if (!url || !NAME.test(database)) {
    throw new InputError("--clickhouse-url must look like http://user:password@host:8123/database.");
  }
  if (cluster !== undefined && !NAME.test(cluster)) {
    throw new InputError("--clickhouse-cluster must be a name from system.clusters: letters, digits, '_', '.' and '-'.");
  }
  const layout = new Layout(database, cluster);
  const connectTo = (name: string, timeoutMs: number): ClickHouseClient =>
    createClient({
      url: new URL(`/${name}${url.search}`, url),
      request_timeout: timeoutMs,
      log: { level: ClickHouseLogLevel.OFF },
      clickhouse_settings: { ...ALWAYS, ...(cluster ? WITH_CLUSTER : WITHOUT_CLUSTER) },
    });
  const runIn = async (name: string, query: string): Promise<void> => {
    const client = connectTo(name, 60_000);
    await client.command({ query }).finally(() => client.close());
  };

  const backend: Backend = {
    connect: (timeoutMs) => connectTo(database, timeoutMs),
    readSettings: ["max_memory_usage = 4000000000"],
    // Replicated tables drop an insert that equals an earlier one, such as a budget set back to what it was.
    insertSettings: () => ({ insert_deduplication_token: randomUUID() }),
    async *stream(query) {
      const client = connectTo(database, STREAM_IDLE_MS);
      try {
        const result = await client.query({ query: query.text, format: "JSONCompactEachRow" });
        for await (const rows of result.stream()) yield rows.map(({ text }) => `${text}\n`).join("");
      } finally {
        await client.close();
      }
    },
    close: () => Promise.resolve(),
  };

  try {
    await runIn(database, "SELECT 1").catch((error: unknown) => {
      if (codeOf(error) !== UNKNOWN_DATABASE) throw error;
      return runIn("system", layout.createDatabase().text);
    });
  } catch (error) {
    throw storageError(error);
  }
  return { backend, layout };
}
