import { ClickHouseLogLevel, createClient, type ClickHouseClient } from "@clickhouse/client";
import { InputError, messageOf } from "../lib/errors";
import { Connections, StorageError } from "./connections";
import { embeddedClients } from "./embedded";
import { migrate } from "./migrate";

/** Each kind of work has its own connections, so that a slow dashboard query never delays an acknowledgement. */
export interface Database {
  ingest: Connections;
  build: Connections;
  read: Connections;
  close(): Promise<void>;
}

export type Location = { directory: string } | { url: string };

const READERS = 3;

/** Connects, and brings the schema up to date. */
export async function openDatabase(location: Location): Promise<Database> {
  const count = READERS + 2;
  const clients =
    "url" in location ? serverClients(location.url, count) : await embeddedClients(location.directory, count);
  const ingest = new Connections(clients.slice(0, 1));
  const build = new Connections(clients.slice(1, 2));
  const read = new Connections(clients.slice(2));
  const close = async (): Promise<void> => void (await Promise.all([ingest.close(), build.close(), read.close()]));
  try {
    await migrate(build);
  } catch (error) {
    await close();
    if (!(error instanceof StorageError)) throw error;
    // The URL may hold a password, so only its host is named.
    throw new InputError(
      `Cannot use ClickHouse at ${"url" in location ? new URL(location.url).host : location.directory}: ${messageOf(error)}`,
    );
  }
  return { ingest, build, read, close };
}

function serverClients(url: string, count: number): ClickHouseClient[] {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url)) {
    throw new InputError("--clickhouse-url must look like http://user:password@host:8123/database.");
  }
  // An asynchronous insert could be acknowledged before it is on disk.
  return Array.from({ length: count }, () =>
    createClient({
      url,
      request_timeout: 60_000,
      log: { level: ClickHouseLogLevel.OFF },
      clickhouse_settings: { async_insert: 0 },
    }),
  );
}
