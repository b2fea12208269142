// The flags that `check` and `report` share.
import { InvalidArgumentError, Option, type Command } from "commander";
import { RESERVED_PARAMETERS } from "../../lib/api/filter";
import { parseLength, parseTime } from "./flags";

export interface SelectionOptions {
  /** Milliseconds: `from` and `to` since the epoch. */
  from?: number;
  to?: number;
  last?: number;
  filter?: ReadonlyMap<string, string[]>;
}

export interface FormatOptions {
  format: "table" | "json" | "markdown";
}

export function addFilter(text: string, earlier = new Map<string, string[]>()): Map<string, string[]> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined || RESERVED_PARAMETERS.includes(name))
    throw new InvalidArgumentError("Use a dimension and its value, such as service=support.");
  return earlier.set(name, [...(earlier.get(name) ?? []), value]);
}

export const withSelectionFlags = (command: Command): Command =>
  command
    .option("--from <time>", "only turns from this ISO 8601 time on", parseTime)
    .option("--to <time>", "only turns before this time", parseTime)
    .addOption(
      new Option("--last <duration>", "only the most recent period, such as 15m or 7d")
        .argParser(parseLength)
        .conflicts("from"),
    )
    .option("--filter <name=value>", "only turns with this dimension; may be repeated", addFilter);

export const withFormatFlags = (command: Command): Command =>
  command
    .addOption(
      new Option("--format <format>", "the output format").choices(["table", "json", "markdown"]).default("table"),
    )
    .addOption(new Option("--json", "--format json").implies({ format: "json" }).conflicts("markdown"))
    .addOption(new Option("--markdown", "--format markdown").implies({ format: "markdown" }));
