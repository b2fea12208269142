// A ClickHouse server, cluster or Cloud service, over HTTP.
import { randomUUID } from "node:crypto";
import { ClickHouseLogLevel, createClient, type ClickHouseClient, type ClickHouseSettings } from "@clickhouse/client";
import { codeOf, InputError } from "../../lib/base/errors";
import { REPLICA_LAG_SECONDS, storageError, type Backend } from "./connections";
import { Layout } from "./layout";

const [UNKNOWN_TABLE, UNKNOWN_DATABASE] = ["60", "81"];
const NAME = /^[\w.-]+$/;
const STREAM_IDLE_MS = 3_600_000;

const OLDEST = { year: 25, month: 8 };

const ALWAYS: ClickHouseSettings = {
  // An asynchronous insert could be acknowledged before it is on disk.
  async_insert: 0,
  // A change to a table returns once every replica has it. Cloud would not wait at all.
  alter_sync: "2",
  // Or an error after the first rows would only break the connection, and lose its message and code.
  wait_end_of_query: 1,
  http_write_exception_in_output_format: 0,
};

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
  // After a failover, no replica answers that lags by more than a small part of the builder's window.
  max_replica_delay_for_distributed_queries: String(REPLICA_LAG_SECONDS),
  fallback_to_stale_replicas_for_distributed_queries: 0,
  // The builder would take a shard's silence for no spans, and move on.
  skip_unavailable_shards: 0,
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

async function refuseOldServer(client: ClickHouseClient): Promise<void> {
  try {
    const result = await client.query({ query: "SELECT version()", format: "TabSeparated" });
    const version = (await result.text()).trim();
    const [year = 0, month = 0] = /^\d+\.\d+/.test(version) ? version.split(".").map(Number) : [];
    if (year === 0) throw new Error("what answers there is not ClickHouse's HTTP interface.");
    if (year < OLDEST.year || (year === OLDEST.year && month < OLDEST.month))
      throw new Error(`it is version ${version}, and Turnscope needs ${OLDEST.year}.${OLDEST.month} or later.`);
  } finally {
    await client.close();
  }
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
  const settings = { ...ALWAYS, ...(cluster ? WITH_CLUSTER : WITHOUT_CLUSTER) };
  const connectTo = (name: string, timeoutMs: number, clickhouse_settings = settings): ClickHouseClient =>
    createClient({
      url: new URL(`/${name}${url.search}`, url),
      request_timeout: timeoutMs,
      log: { level: ClickHouseLogLevel.OFF },
      clickhouse_settings,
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
      // The server would first write a whole table to its own disk.
      const client = connectTo(database, STREAM_IDLE_MS, { ...settings, wait_end_of_query: 0 });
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
    // With no settings, since an old server refuses those that it does not know.
    await refuseOldServer(connectTo("system", 60_000, {}));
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
