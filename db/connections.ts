import type { ClickHouseClient } from "@clickhouse/client";
import type { z } from "zod";
import { codeOf, messageOf } from "../lib/errors";
import type { Sql } from "./sql";

/** ClickHouse failed or could not be reached. The same call may work later. */
export class StorageError extends Error {}

const NOT_ENOUGH_SPACE = "243";

// A SETTINGS clause, because settings given to the embedded client would stay on its connection.
const READ_SETTINGS = [
  "max_execution_time = 30",
  "max_memory_usage = 800000000",
  "max_threads_min_free_memory_per_thread = 0",
  "do_not_merge_across_partitions_select_final = 1",
  "output_format_json_quote_64bit_integers = 0",
].join(", ");

/** A few clients, each running one call at a time: a call queued inside the engine would hold a libuv thread. */
export class Connections {
  readonly #all: readonly ClickHouseClient[];
  readonly #idle: ClickHouseClient[];
  readonly #waiting: ((client: ClickHouseClient) => void)[] = [];
  #closing: Promise<void> | undefined;

  constructor(clients: ClickHouseClient[]) {
    this.#all = clients;
    this.#idle = [...clients];
  }

  async rows<Row>(row: z.ZodType<Row>, query: Sql): Promise<Row[]> {
    const rows = await this.#run(async (client) => {
      const result = await client.query({ query: `${query.text}\nSETTINGS ${READ_SETTINGS}`, format: "JSONEachRow" });
      return result.json<unknown>();
    });
    return rows.map((value) => row.parse(value));
  }

  /** The one row of an aggregate query. */
  async one<Row>(row: z.ZodType<Row>, query: Sql): Promise<Row> {
    const [first] = await this.rows(row, query);
    if (first === undefined) throw new StorageError("A query that always has a row returned none");
    return first;
  }

  async insert(table: string, columns: readonly string[], values: readonly (readonly unknown[])[]): Promise<void> {
    const [first, ...rest] = columns;
    if (first === undefined || values.length === 0) return;
    await this.#run((client) =>
      client.insert({ table, columns: [first, ...rest], values, format: "JSONCompactEachRow" }),
    );
  }

  async command(statement: Sql): Promise<void> {
    await this.#run((client) => client.command({ query: statement.text }));
  }

  async ping(): Promise<void> {
    await this.#run((client) => client.command({ query: "SELECT 1" }));
  }

  /** Waits for calls under way: closing a busy embedded connection aborts the process. */
  close(): Promise<void> {
    return (this.#closing ??= Promise.all(this.#all.map(async () => (await this.#acquire()).close())).then(
      () => undefined,
    ));
  }

  async #acquire(): Promise<ClickHouseClient> {
    return this.#idle.pop() ?? new Promise((resolve) => this.#waiting.push(resolve));
  }

  async #run<Result>(call: (client: ClickHouseClient) => Promise<Result>): Promise<Result> {
    if (this.#closing) throw new StorageError("Storage is closed");
    const client = await this.#acquire();
    try {
      return await call(client);
    } catch (error) {
      throw new StorageError(
        codeOf(error) === NOT_ENOUGH_SPACE
          ? "ClickHouse's disk is full, or nearly. Free some space."
          : messageOf(error),
        { cause: error },
      );
    } finally {
      const next = this.#waiting.shift();
      if (next) next(client);
      else this.#idle.push(client);
    }
  }
}
