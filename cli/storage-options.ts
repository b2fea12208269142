import type { Command } from "commander";
import { flag } from "./flags";

export interface StorageOptions {
  dataDir?: string;
  clickhouseUrl?: string;
}

export const withStorageFlags = (command: Command, defaultDirectory: string): Command =>
  command
    .addOption(
      flag("--data-dir <directory>", `where embedded ClickHouse keeps the data (default: ${defaultDirectory})`),
    )
    .addOption(flag("--clickhouse-url <url>", "use a ClickHouse server instead").conflicts("dataDir"));
