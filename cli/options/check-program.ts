import { InvalidArgumentError, Option, type Command } from "commander";
import { durationMs } from "../../lib/base/duration";
import { InputError } from "../../lib/base/errors";
import { PRESET_NAMES } from "../../lib/budget/budget";
import { DEFAULT_RULES } from "../../lib/check/rules";
import type { CheckOptions } from "../commands/check";
import { configFlag, flag, parseUrl } from "./flags";
import { addFilter, withFormatFlags, withSelectionFlags } from "./selection-flags";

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

const addPath = (path: string, earlier: string[] = []): string[] => [...earlier, path];

export function addCheckCommand(program: Command): void {
  const { maxNoAudio, toleranceMs } = DEFAULT_RULES;
  const command = program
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
    .addOption(flag("--url <url>", "check the data of a running Turnscope instead of files").argParser(parseUrl));
  withSelectionFlags(command).option(
    "--baseline-filter <name=value>",
    "--filter for the baseline; without --baseline, selects it from the run's data",
    addFilter,
  );
  withFormatFlags(command)
    .addOption(
      new Option("--budget <preset>", "the latency budget used to identify the slow stage").choices(PRESET_NAMES),
    )
    .addOption(configFlag())
    .addHelpText("after", "\nExit status: 0 passed, 1 failed, 2 too few measured turns to tell, or bad usage or input.")
    .action(async (paths: string[], options: CheckOptions) => {
      // TURNSCOPE_URL may be set for the agent's sake, so only the flag clashes with files.
      if (paths.length > 0 && command.getOptionValueSource("url") === "cli")
        throw new InputError("Give either files or --url, not both.");
      await (await import("../commands/check")).check(paths, options);
    });
}
