// The ClickHouse of a test file, which global-setup.ts has started.
import { randomBytes } from "node:crypto";
import { createClient } from "@clickhouse/client";
import { inject } from "vitest";
import { Layout } from "../../db/clickhouse/layout";
import { DATABASE_PREFIX } from "./nodes";
import { startProxy } from "./proxy";

export const TARGET = inject("clickhouse");
export const CLUSTER = TARGET.cluster;

export async function testServer() {
  const proxy = TARGET.urls.length > 1 ? await startProxy(TARGET.urls) : undefined;
  const address = proxy?.url ?? TARGET.urls[0] ?? "";
  const made: Layout[] = [];
  return {
    proxy,
    /** The place of a database that does not exist yet. */
    newDatabase(cluster?: string) {
      const name = DATABASE_PREFIX + randomBytes(6).toString("hex");
      made.push(new Layout(name, cluster));
      return { url: new URL(`/${name}`, address).href, cluster };
    },
    async close() {
      const client = createClient({ url: new URL("/", address), request_timeout: 60_000 });
      for (const { database, cluster } of made)
        await client.command({
          query: `DROP DATABASE IF EXISTS ${database}${cluster ? ` ON CLUSTER '${cluster}'` : ""}`,
        });
      await client.close();
      proxy?.close();
    },
  };
}
