import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createClient, type ClickHouseClient } from "@clickhouse/client";
import { InputError, messageOf } from "../lib/errors";

type Connection = NonNullable<Parameters<typeof createClient>[0]>["connection"];

const MEGABYTE = 1024 * 1024;

/** By default the engine may take 90% of the machine's memory, and 5 GB for each cache. */
const ENGINE_LIMITS = {
  max_server_memory_usage: 2048 * MEGABYTE,
  merges_mutations_memory_usage_soft_limit: 300 * MEGABYTE,
  mark_cache_size: 64 * MEGABYTE,
  index_mark_cache_size: 32 * MEGABYTE,
  primary_index_cache_size: 64 * MEGABYTE,
};

export async function embeddedClients(directory: string, count: number): Promise<ClickHouseClient[]> {
  const [{ Session }, { createChdbConnection }] = await loadEngine();
  const path = join(directory, "clickhouse");
  const configFile = join(directory, "engine.xml");
  const limits = Object.entries(ENGINE_LIMITS).map(([name, bytes]) => `<${name}>${bytes}</${name}>`);
  await writeFile(configFile, `<clickhouse>${limits.join("")}</clickhouse>\n`);

  try {
    // Only a session takes a configuration. Connections opened while it lives inherit it.
    const session = new Session(path, { connectionArgs: [`--config-file=${configFile}`] });
    // The two packages each declare the same connection interface, in copies that the compiler tells apart.
    const connect = (): Connection => createChdbConnection({ path }) as unknown as Connection;
    const clients = Array.from({ length: count }, () => createClient({ connection: connect() }));
    session.close();
    return clients;
  } catch (error) {
    throw new InputError(
      `Cannot open the data in ${directory}. If another Turnscope is using it, stop that one, or choose another --data-dir. (${messageOf(error)})`,
    );
  }
}

// Loaded on demand: the engine is large, and has no build for Windows.
async function loadEngine(): Promise<[typeof import("chdb"), typeof import("chdb/connection")]> {
  try {
    return [await import("chdb"), await import("chdb/connection")];
  } catch (error) {
    throw new InputError(
      `Embedded ClickHouse does not load on ${process.platform}/${process.arch}. It needs Linux (glibc) or macOS; elsewhere, use WSL or --clickhouse-url. (${messageOf(error)})`,
    );
  }
}
