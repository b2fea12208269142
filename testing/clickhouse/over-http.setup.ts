// Sends a storage test through the HTTP client: each directory that it opens becomes a database on the test server.
import { afterAll, vi } from "vitest";
import type { Location } from "../../db/clickhouse/database";
import type { Database } from "../../db/clickhouse/pools";
import { raw } from "../../db/clickhouse/sql";
import { CLUSTER, testServer } from "./server";

const server = await testServer();
afterAll(() => server.close());

const databases = new Map<string, Location>();
function onServer(location: Location): Location {
  if ("url" in location) return location;
  const database = databases.get(location.directory) ?? server.newDatabase(CLUSTER);
  databases.set(location.directory, database);
  return database;
}

/** Tests empty and alter tables by their plain names, which on a cluster are those of the Distributed ones. */
function withPlainNames(db: Database): Database {
  for (const pool of [db.ingest, db.build, db.read]) {
    const command = pool.command.bind(pool);
    const onLocal = (_: string, verb: string, table: string) => `${verb} TABLE ${db.layout.everywhere(table).text}`;
    pool.command = ({ text }) => command(raw(text.replace(/^(TRUNCATE|ALTER|OPTIMIZE) TABLE (\w+)/, onLocal)));
  }
  return db;
}

vi.doMock("../../db/clickhouse/database", async (importOriginal) => {
  const original = await importOriginal<typeof import("../../db/clickhouse/database")>();
  const openDatabase = (location: Location, warn?: (message: string) => void) =>
    original.openDatabase(onServer(location), warn).then(withPlainNames);
  return { ...original, openDatabase };
});
