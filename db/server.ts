// A ClickHouse server, cluster or Cloud service, over HTTP.
import { randomUUID } from "node:crypto";
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from "@clickhouse/client";
import { codeOf, InputError } from "../lib/errors";
import { storageError, type Backend } from "./connections";
import { Layout } from "./layout";

const [UNKNOWN_TABLE, UNKNOWN_DATABASE] = ["60", "81"];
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
  // Or each shard would write a rollup of its own turns alone.
  parallel_distributed_insert_select: "0",
};

export interface ServerLocation {
  url: string;
  cluster?: string;
  /** Turnscope must have used this database before, so that a mistyped name is not taken for an empty one. */
  mustExist?: boolean;
}

export async function openServer(location: ServerLocation): Promise<{ backend: Backend; layout: Layout }> {
  const { url: address, cluster, mustExist } = location;
  const url = /^https?:\/\//.test(address) && URL.canParse(address) ? new URL(address) : null;
  const database = url?.pathname.replace(/^\/|\/$/g, "") || "default";
  if (!url || !NAME.test(database)) {
    throw new InputError("--clickhouse-url must look like http://user:password@host:8123/database.");
  }
  if (cluster !== undefined && !NAME.test(cluster)) {
    throw new InputError(
      "--clickhouse-cluster must be a name from system.clusters: letters, digits, '_', '.' and '-'.",
    );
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
    await runIn(database, mustExist ? "SELECT 1 FROM migrations LIMIT 0" : "SELECT 1").catch((error: unknown) => {
      if (codeOf(error) !== UNKNOWN_DATABASE && codeOf(error) !== UNKNOWN_TABLE) throw error;
      if (mustExist) throw new Error(`there is no Turnscope data in the database "${database}".`);
      return runIn("system", layout.createDatabase().text);
    });
  } catch (error) {
    throw storageError(error);
  }
  return { backend, layout };
}
