// The storage tests again, on ClickHouse servers: see docs/development.md.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "vitest/config";
import base, { ON_A_SERVER } from "../vitest.config.ts";

const root = join(import.meta.dirname, "..");

/** Those that open storage themselves. One that also runs the command would find its directory empty. */
const storageTests = ["collector", "db", "server"]
  .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((name) => `${folder}/${String(name)}`))
  .filter((file) => file.endsWith(".test.ts"))
  .filter((file) => {
    const source = readFileSync(join(root, file), "utf8");
    return source.includes("openDatabase({ directory") && !/\b(serve|turnscope|start)\(|embedded only/.test(source);
  });

/** All of them everywhere take too long for CI, so by default each target has those that bear most on it. */
const EVERYWHERE = ["db/clickhouse/remote", "collector/upkeep/data-manager"];
const CHOSEN: Record<string, string[]> = {
  node: ["db/upkeep/restore-on-server"],
  shards: ["cli/clickhouse-server", "collector/build/wrong-clock", "collector/build/batch-follower"],
  oldest: ["collector/build/wrong-clock", "db/queries/overview/turn-figures"],
};
function testsOf(name: string): string[] {
  const chosen = process.env.STORAGE_TESTS === "all" ? undefined : CHOSEN[name];
  return chosen ? [...EVERYWHERE, ...chosen].map((file) => `${file}.test.ts`) : [ON_A_SERVER, ...storageTests];
}

const { projects: _projects, maxWorkers, ...shared } = base.test ?? {};
const project = (name: string) => ({
  resolve: base.resolve,
  test: {
    ...shared,
    root,
    name,
    include: testsOf(name),
    // On two shards, each statement of a migration or a restore is three requests.
    testTimeout: 240_000,
    globalSetup: ["testing/clickhouse/global-setup.ts"],
    setupFiles: ["testing/clickhouse/over-http.setup.ts"],
  },
});

export default defineConfig({
  test: {
    root,
    maxWorkers,
    projects: (process.env.TEST_CLICKHOUSE_URL ? ["given"] : ["node", "shards", "oldest"]).map(project),
  },
});
