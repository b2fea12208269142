import { InvalidArgumentError, Option, type Command } from "commander";
import { RESERVED_PARAMETERS } from "../../lib/api/filter";
import { durationMs } from "../../lib/base/duration";
import { InputError } from "../../lib/base/errors";
import { PRESET_NAMES } from "../../lib/budget/budget";
import { DEFAULT_RULES } from "../../lib/check/rules";
import type { CheckOptions } from "../commands/check";
import { configFlag, flag, parseLength, parseTime, parseUrl } from "./flags";

const NUMBER = /^(\d{1,9}(\.\d+)?|\.\d+)$/;

function parseMs(text: string): number {
  const ms = NUMBER.test(text) ? Number(text) : durationMs(text);
  if (Number.isNaN(ms)) throw new InvalidArgumentError("Use milliseconds, such as 800.");
  return ms;
}

function parseRatio(text: string): number {
  const digits = text.replace(/%$/, "");
  const ratio = Number(digits) / (digits === text ? 1 : 100);
  if (!NUMBER.test(digits) || ratio > 1) throw new InvalidArgumentError("Use a ratio from 0 to 1, such as 0.95.");
  return ratio;
}

function addFilter(text: string, earlier = new Map<string, string[]>()): Map<string, string[]> {
  const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
  if (name === undefined || value === undefined || RESERVED_PARAMETERS.includes(name))
    throw new InvalidArgumentError("Use a dimension and its value, such as service=support.");
  return earlier.set(name, [...(earlier.get(name) ?? []), value]);
}

const addPath = (path: string, earlier: string[] = []): string[] => [...earlier, path];

export function addCheckCommand(program: Command): void {
  const { maxNoAudio, toleranceMs } = DEFAULT_RULES;
  program
    .command("check")
    .description("Fail a build when a run breaks a limit or is worse than a baseline.")
    .argument("[files...]", "trace files, folders or zips of them, or the JSON of report or check")
    .option("--p99 <ms>", "the maximum P99 latency", parseMs)
    .option("--min-accuracy <ratio>", "the minimum turn-taking accuracy", parseRatio)
    .option("--max-no-audio <ratio>", "the maximum share of turns with no audio", parseRatio, maxNoAudio)
    .option(
      "--baseline <file>",
      "an earlier run, in any format that the files argument takes; may be repeated",
      addPath,
    )
    .option("--tolerance <ms>", "the latency increase over the baseline to tolerate", parseMs, toleranceMs)
    .addOption(flag("--url <url>", "check the data of a running Turnscope instead of files").argParser(parseUrl))
    .option("--from <time>", "only turns from this ISO 8601 time on", parseTime)
    .option("--to <time>", "only turns before this time", parseTime)
    .addOption(
      new Option("--last <duration>", "only the most recent period, such as 15m")
        .argParser(parseLength)
        .conflicts("from"),
    )
    .option("--filter <name=value>", "only turns with this dimension; may be repeated", addFilter)
    .option(
      "--baseline-filter <name=value>",
      "--filter for the baseline; without --baseline, selects it from the run's data",
      addFilter,
    )
    .addOption(
      new Option("--format <format>", "the output format").choices(["table", "json", "markdown"]).default("table"),
    )
    .addOption(new Option("--json", "--format json").implies({ format: "json" }).conflicts("markdown"))
    .addOption(new Option("--markdown", "--format markdown").implies({ format: "markdown" }))
    .addOption(
      new Option("--budget <preset>", "the latency budget used to identify the slow stage").choices(PRESET_NAMES),
    )
    .addOption(configFlag())
    .addHelpText("after", "\nExit status: 0 passed, 1 failed, 2 too few measured turns to tell, or bad usage or input.")
    .action(async (paths: string[], options: CheckOptions, command: Command) => {
      // TURNSCOPE_URL may be set for the agent's sake, so only the flag clashes with files.
      if (paths.length > 0 && command.getOptionValueSource("url") === "cli")
        throw new InputError("Give either files or --url, not both.");
      await (await import("../commands/check")).check(paths, options);
    });
}
