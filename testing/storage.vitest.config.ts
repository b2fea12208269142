// The storage tests again, over HTTP, on plain tables and on a cluster's: see docs/clickhouse.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import base from "../vitest.config.ts";

const root = join(import.meta.dirname, "..");

/** Those that open storage themselves. One that also runs the command would find its directory empty. */
const storageTests = ["collector", "db", "server"]
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${String(name)}`))
  .filter((file) => file.endsWith(".test.ts"))
  .filter((file) => {
    const source = readFileSync(join(root, file), "utf8");
    return source.includes("openDatabase({ directory") && !/\b(serve|turnscope|start)\(|embedded only/.test(source);
  });

const { projects: _projects, ...shared } = base.test ?? {};
const project = (name: string, include: string[], more = {}) => ({
  resolve: base.resolve,
  test: { ...shared, root, name, include, ...more },
});
const setupFiles = ["testing/over-http.setup.ts"];
const hasCluster = !process.env.TEST_CLICKHOUSE_URL || process.env.TEST_CLICKHOUSE_CLUSTER;

export default defineConfig({
  test: {
    root,
    projects: [
      project("processes", ["cli/clickhouse-server.test.ts"]),
      project("server", storageTests, { setupFiles }),
      ...(hasCluster
        ? [project("cluster", storageTests, { setupFiles, env: { ...shared.env, ON_CLUSTER: "1" } })]
        : []),
    ],
  },
});
