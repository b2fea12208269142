// Starts the ClickHouse that a project of storage.vitest.config.ts is named after.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestProject } from "vitest/node";
import { startOldestEngine, startOneNode, startTwoShards, TWO_SHARDS } from "./nodes";

const STARTERS = { node: startOneNode, shards: startTwoShards, oldest: startOldestEngine };

export interface Target {
  /** The last is the server at TEST_CLICKHOUSE_URL. */
  name: keyof typeof STARTERS | "given";
  urls: string[];
  cluster?: string;
}

declare module "vitest" {
  interface ProvidedContext {
    clickhouse: Target;
  }
}

export default async function setup(project: TestProject): Promise<(() => Promise<void>) | undefined> {
  const name = project.name as Target["name"];
  if (name === "given") {
    const { TEST_CLICKHOUSE_URL: url = "", TEST_CLICKHOUSE_CLUSTER: cluster } = process.env;
    project.provide("clickhouse", { name, urls: [url], cluster: cluster || undefined });
    return undefined;
  }
  const folder = mkdtempSync(join(tmpdir(), "turnscope-test-"));
  const nodes = await STARTERS[name](folder);
  const cluster = name === "shards" ? TWO_SHARDS : undefined;
  project.provide("clickhouse", { name, urls: nodes.map(({ url }) => url), cluster });
  return async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    rmSync(folder, { recursive: true, force: true });
  };
}
