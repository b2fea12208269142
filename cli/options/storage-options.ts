import { InvalidArgumentError, type Command } from "commander";
import { InputError } from "../../lib/base/errors";
import { parseShard, type Shard } from "../../lib/spans/shard";
import type { StorageOptions } from "../../runtime/serve-options";
import { flag } from "./flags";

function shardFrom(text: string): Shard {
  const shard = parseShard(text);
  if (shard) return shard;
  throw new InvalidArgumentError("Use this builder's number and the number of builders, such as 0/2 and 1/2.");
}

export const withServerFlags = (command: Command): Command =>
  command
    .addOption(flag("--clickhouse-url <url>", "use a ClickHouse server instead").conflicts("dataDir"))
    .addOption(flag("--clickhouse-cluster <name>", "with --clickhouse-url: replicate and shard on this cluster"));

export const withStorageFlags = (command: Command, defaultDirectory: string): Command =>
  withServerFlags(
    command.addOption(
      flag("--data-dir <directory>", `where embedded ClickHouse keeps the data (default: ${defaultDirectory})`),
    ),
  ).addOption(flag("--shard <i/n>", "with --clickhouse-url: run as builder shard i of n").argParser(shardFrom));

/** The ClickHouse server that the options name, if any. */
export function serverFrom(options: StorageOptions): { url: string; cluster?: string } | undefined {
  const { clickhouseUrl, clickhouseCluster, shard } = options;
  if (clickhouseUrl) return { url: clickhouseUrl, cluster: clickhouseCluster || undefined };
  if (clickhouseCluster) throw new InputError("--clickhouse-cluster needs --clickhouse-url.");
  if (shard && shard.count > 1)
    throw new InputError("--shard needs --clickhouse-url: only one process can open a data directory.");
  return undefined;
}
