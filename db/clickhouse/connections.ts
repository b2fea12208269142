import { Readable } from "node:stream";
import type { ClickHouseClient, ClickHouseSettings } from "@clickhouse/client";
import type { z } from "zod";
import { codeOf, messageOf } from "../../lib/base/errors";
import { raw, type Sql } from "./sql";

/** ClickHouse failed or could not be reached. The same call may work later. */
export class StorageError extends Error {}

/** A replica that lags by more does not answer. */
export const REPLICA_LAG_SECONDS = 5;

const NOT_ENOUGH_SPACE = "243";
/** Past this many calls waiting for a connection, the next is refused rather than held in memory. */
const MOST_WAITING = 500;

// A SETTINGS clause, because settings given to the embedded client would stay on its connection.
const READ_SETTINGS = [
  "max_execution_time = 30",
  "do_not_merge_across_partitions_select_final = 1",
  "output_format_json_quote_64bit_integers = 0",
];

/** Where connections come from: embedded ClickHouse, or a server. */
export interface Backend {
  connect(timeoutMs: number): ClickHouseClient;
  readSettings: readonly string[];
  /** Sent with each insert. */
  insertSettings?(): ClickHouseSettings;
  /** A query's JSONCompactEachRow text, from one snapshot, in pieces as they are asked for. */
  stream(query: Sql): AsyncIterable<string>;
  /** Called once every connection is closed. The next `connect` opens it again. */
  close(): Promise<void>;
}

interface PoolOptions {
  size?: number;
  timeoutMs?: number;
  /** Answers `ping` instead, so that a process that is busy with heavy queries still counts as ready. */
  probe?: Connections;
  onError?(code: string | null): void;
}

interface Slot {
  client?: ClickHouseClient;
}

export function storageError(error: unknown): StorageError {
  const isFull = codeOf(error) === NOT_ENOUGH_SPACE;
  // A refused connection to a name with several addresses has a code and no message.
  const message = isFull ? "ClickHouse's disk is full, or nearly. Free some space." : messageOf(error) || codeOf(error);
  return new StorageError(message ?? "ClickHouse failed", { cause: error });
}

/** A few clients, each running one call at a time: a call queued inside the engine would hold a libuv thread. */
export class Connections {
  readonly #size: number;
  readonly #idle: Slot[];
  readonly #waiting: ((slot: Slot) => void)[] = [];
  #closing: Promise<unknown> | undefined;

  constructor(
    private readonly backend: Backend,
    private readonly options: PoolOptions = {},
  ) {
    this.#size = options.size ?? 1;
    this.#idle = Array.from({ length: this.#size }, () => ({}));
  }

  async rows<Row>(row: z.ZodType<Row>, query: Sql): Promise<Row[]> {
    const rows = await this.#run(async (client) => {
      const result = await client.query({ query: this.#withSettings(query), format: "JSONEachRow" });
      return result.json<unknown>();
    });
    return rows.map((value) => row.parse(value));
  }

  /** A query's one column of text, each value with a line break after it. */
  text(query: Sql): Promise<string> {
    return this.#run(async (client) => {
      const result = await client.query({ query: this.#withSettings(query), format: "TabSeparatedRaw" });
      return result.text();
    });
  }

  /** The one row of an aggregate query. */
  async one<Row>(row: z.ZodType<Row>, query: Sql): Promise<Row> {
    const [first] = await this.rows(row, query);
    if (first === undefined) throw new StorageError("A query that always has a row returned none");
    return first;
  }

  insert(table: string, columns: readonly string[], rows: readonly (readonly unknown[])[]): Promise<void> {
    return this.insertLines(
      table,
      columns,
      rows.map((row) => JSON.stringify(row)),
    );
  }

  /** Each line is a row as a JSON array. */
  async insertLines(table: string, columns: readonly string[], lines: readonly string[]): Promise<void> {
    const statement = raw(`INSERT INTO ${table} (${columns.join(", ")}) FORMAT JSONCompactEachRow`);
    if (lines.length > 0) await this.insertText(statement, lines.join("\n"));
  }

  /** For rows that are text already. The statement ends with their FORMAT. */
  async insertText(statement: Sql, rows: string): Promise<void> {
    const clickhouse_settings = this.backend.insertSettings?.();
    await this.#run(async (client) => {
      const values = Readable.from([Buffer.from(rows)], { objectMode: false });
      const { stream } = await client.exec({ query: statement.text, values, clickhouse_settings });
      await stream.toArray();
    });
  }

  async command(statement: Sql): Promise<void> {
    const clickhouse_settings = this.backend.insertSettings?.();
    await this.#run((client) => client.command({ query: statement.text, clickhouse_settings }));
  }

  async ping(): Promise<void> {
    if (this.options.probe) return this.options.probe.ping();
    await this.#run((client) => client.command({ query: "SELECT 1" }));
  }

  /**
   * Waits for calls under way, since closing a busy embedded connection aborts the process, and disconnects.
   * Later calls wait until the function that this returns is called.
   */
  async suspend(): Promise<() => void> {
    const slots = await Promise.all(Array.from({ length: this.#size }, () => this.#acquire()));
    for (const { client } of slots) await client?.close();
    return () => slots.forEach(() => this.#release({}));
  }

  async close(): Promise<void> {
    await (this.#closing ??= this.suspend());
  }

  #withSettings(query: Sql): string {
    return `${query.text}\nSETTINGS ${[...READ_SETTINGS, ...this.backend.readSettings].join(", ")}`;
  }

  async #acquire(): Promise<Slot> {
    return this.#idle.pop() ?? new Promise((resolve) => this.#waiting.push(resolve));
  }

  #release(slot: Slot): void {
    const next = this.#waiting.shift();
    if (next) next(slot);
    else this.#idle.push(slot);
  }

  async #run<Result>(call: (client: ClickHouseClient) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new StorageError("Storage is closed");
    if (this.#waiting.length >= MOST_WAITING) throw new StorageError("Too many queries are waiting. Try again soon.");
    const slot = await this.#acquire();
    try {
      return await call((slot.client ??= this.backend.connect(this.options.timeoutMs ?? 60_000)));
    } catch (error) {
      this.options.onError?.(codeOf(error));
      throw storageError(error);
    } finally {
      this.#release(slot);
    }
  }
}
