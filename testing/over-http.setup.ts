// Sends a storage test through the HTTP client: each directory that it opens becomes a database on the test server.
import { afterAll, vi } from "vitest";
import type { Location } from "../db/database";
import { CLUSTER, testServer } from "./clickhouse";

const server = await testServer();
afterAll(() => server.close());

const databases = new Map<string, Location>();
function onServer(location: Location): Location {
  if ("url" in location) return location;
  const database =
    databases.get(location.directory) ?? server.newDatabase(process.env.ON_CLUSTER ? CLUSTER : undefined);
  databases.set(location.directory, database);
  return database;
}

vi.doMock("../db/database", async (importOriginal) => {
  const original = await importOriginal<typeof import("../db/database")>();
  return { ...original, openDatabase: (location: Location) => original.openDatabase(onServer(location)) };
});
