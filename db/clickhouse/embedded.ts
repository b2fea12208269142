import { readFile, writeFile } from "node:fs/promises";
import { totalmem } from "node:os";
import { join } from "node:path";
import { createClient, type ClickHouseClient } from "@clickhouse/client";
import type { Session } from "chdb";
import { InputError, messageOf } from "../../lib/base/errors";
import type { Backend } from "./connections";
import { removeEmptyMutations } from "./engine-files";
import type { Sql } from "./sql";
import { detachStandardInput } from "./standard-input";

type Connection = NonNullable<Parameters<typeof createClient>[0]>["connection"];
type Engine = [typeof import("chdb"), typeof import("chdb/connection")];

const MEGABYTE = 1024 * 1024;
/** Opening takes the event loop for most of a second, so a failed attempt is not repeated at every call. */
const RETRY_OPEN_MS = 2000;

/** The queries that the dashboard and API may have running at once. */
export const READERS = 3;

const ENGINE_MEMORY = Math.min(3584 * MEGABYTE, 0.9 * Math.min(totalmem(), process.constrainedMemory() || Infinity));
/** What all readers together must leave for inserts, merges, the builder and Node itself. */
const KEPT_FROM_READERS = 1184 * MEGABYTE;
const QUERY_MEMORY = Math.floor(Math.max((ENGINE_MEMORY - KEPT_FROM_READERS) / READERS, 200 * MEGABYTE));

const xml = (settings: Record<string, number | string>): string =>
  Object.entries(settings)
    .map(([name, value]) => `<${name}>${value}</${name}>`)
    .join("");

/** By default the engine may take 90% of the machine's memory, and 5 GB for each cache. */
export const ENGINE_SETTINGS = xml({
  max_server_memory_usage: Math.floor(ENGINE_MEMORY),
  merges_mutations_memory_usage_soft_limit: 300 * MEGABYTE,
  mark_cache_size: 64 * MEGABYTE,
  index_mark_cache_size: 32 * MEGABYTE,
  primary_index_cache_size: 64 * MEGABYTE,
  // A busy server leaves thousands of replaced parts, and loading them on many threads would hold up its next start.
  max_outdated_parts_loading_thread_pool_size: 1,
  merge_tree: xml({
    // Every merge would gather them for every column, to choose among plans that our queries do not have.
    auto_statistics_types: "",
    // `erase` waits for replaced parts to go, which by default are looked at only every few minutes.
    cleanup_delay_period: 1,
    max_cleanup_delay_period: 2,
    cleanup_delay_period_random_add: 0,
    // A full disk can break any number of merged parts. Their sources take over when it is opened.
    max_suspicious_broken_parts: 100_000,
    max_suspicious_broken_parts_bytes: 2 ** 50,
    min_free_disk_bytes_to_perform_insert: 16 * MEGABYTE,
  }),
});

class Embedded implements Backend {
  readonly readSettings = [
    `max_memory_usage = ${QUERY_MEMORY}`,
    // A query with more groups than that holds is then slow, and does not fail.
    `max_bytes_before_external_group_by = ${Math.floor(QUERY_MEMORY / 2)}`,
    "max_threads_min_free_memory_per_thread = 0",
  ];
  /** Only a session takes a configuration. Connections opened while it lives inherit it. */
  #first: Session | undefined;
  #failure: { error: unknown; atMs: number } | undefined;
  readonly #streams = new Set<() => Promise<void>>();

  constructor(
    private readonly engine: Engine,
    private readonly path: string,
    private readonly configFile: string,
  ) {}

  open(): void {
    if (this.#first) return;
    if (this.#failure && Date.now() - this.#failure.atMs < RETRY_OPEN_MS) throw this.#failure.error;
    try {
      removeEmptyMutations(this.path);
      this.#first = new this.engine[0].Session(this.path, { connectionArgs: [`--config-file=${this.configFile}`] });
    } catch (error) {
      this.#failure = { error, atMs: Date.now() };
      throw error;
    }
  }

  connect(): ClickHouseClient {
    this.open();
    // The two packages each declare the same connection interface, in copies that the compiler tells apart.
    return createClient({
      connection: this.engine[1].createChdbConnection({ path: this.path }) as unknown as Connection,
    });
  }

  /** Through a session of its own, since the client's adapter holds a whole result in memory. */
  async *stream(query: Sql): AsyncIterable<string> {
    this.open();
    const session = new this.engine[0].Session(this.path);
    let chunks: AsyncIterator<{ text(): string }> | undefined;
    const end = async (): Promise<void> => {
      if (!this.#streams.delete(end)) return;
      await chunks?.return?.();
      session.close();
    };
    this.#streams.add(end);
    try {
      chunks = session.queryStream(query.text, { format: "JSONCompactEachRow" })[Symbol.asyncIterator]();
      for (let chunk = await chunks.next(); !chunk.done; chunk = await chunks.next()) yield chunk.value.text();
      if (!this.#streams.has(end)) throw new Error("Storage was closed before all rows were read");
    } finally {
      await end();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#streams].map((end) => end()));
    this.#first?.close();
    this.#first = undefined;
  }
}

export async function openEmbedded(directory: string): Promise<Backend> {
  const configFile = join(directory, "engine.xml");
  const config = `<clickhouse>${ENGINE_SETTINGS}</clickhouse>\n`;
  const backend = new Embedded(await loadEngine(), join(directory, "clickhouse"), configFile);
  await detachStandardInput();
  try {
    // Writing it again would empty it on a full disk.
    if ((await readFile(configFile, "utf8").catch(() => null)) !== config) await writeFile(configFile, config);
    backend.open();
    return backend;
  } catch (error) {
    const advice = /ENOSPC|No space left/.test(messageOf(error))
      ? "Its disk is full: free some space."
      : "If another Turnscope is using it, stop that one, or choose another --data-dir.";
    throw new InputError(`Cannot open the data in ${directory}. ${advice} (${messageOf(error)})`);
  }
}

// Loaded on demand: the engine is large, and has no build for Windows.
async function loadEngine(): Promise<Engine> {
  try {
    return [await import("chdb"), await import("chdb/connection")];
  } catch (error) {
    throw new InputError(
      `Embedded ClickHouse does not load on ${process.platform}/${process.arch}. It needs Linux (glibc) or macOS; elsewhere, use WSL or --clickhouse-url. (${messageOf(error)})`,
    );
  }
}
