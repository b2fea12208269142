import { Option, type Command } from "commander";
import { InputError, messageOf } from "../../lib/base/errors";
import { PRESET_NAMES } from "../../lib/budget/budget";
import type { PeriodReportOptions } from "../commands/period-report";
import type { ReportOptions } from "../commands/report";
import { configFlag, flag, parseUrl } from "./flags";
import { withFormatFlags, withSelectionFlags } from "./selection-flags";

const FOR_SERVER = ["url", "from", "to", "last", "filter"];
const FOR_FILES = ["agentChannel", "startedAt", "conversation", "service"];

const findGiven = (command: Command, names: string[]): string | undefined =>
  command.options.find(
    (option) =>
      names.includes(option.attributeName()) && command.getOptionValueSource(option.attributeName()) === "cli",
  )?.long;

/** TURNSCOPE_URL and TURNSCOPE_TOKEN may be set for the agent's sake, so with files they are not even checked. */
function chooseSource(command: Command): void {
  const { url, format } = command.opts<PeriodReportOptions & { url?: string }>();
  if (command.args.length > 0) {
    const stray = findGiven(command, FOR_SERVER) ?? (format === "markdown" ? "--markdown" : undefined);
    if (stray) throw new InputError(`${stray} is for the report on a period. Give either files or --url, not both.`);
    command.setOptionValue("url", undefined).setOptionValue("token", undefined);
    return;
  }
  if (!url) throw new InputError("error: missing required argument 'files'. Name some, or a server with --url.");
  const stray = findGiven(command, FOR_FILES);
  if (stray) throw new InputError(`${stray} is for files. With --url, choose calls with --filter NAME=VALUE.`);
  try {
    command.setOptionValue("url", parseUrl(url));
  } catch (error) {
    throw new InputError(`--url: ${messageOf(error)}`);
  }
}

export function addReportCommand(program: Command, files: string): void {
  const command = program
    .command("report")
    .description("Print the budget breakdown of trace files or recordings, or a server's report on a period.")
    .argument("[files...]", files)
    .addOption(flag("--url <url>", "report on a period of a running Turnscope instead; by default the last 7 days"));
  withFormatFlags(withSelectionFlags(command))
    .addOption(new Option("--budget <preset>", "use a preset instead of each service's budget").choices(PRESET_NAMES))
    .addOption(configFlag())
    .hook("preAction", chooseSource)
    .action(async (paths: string[], { url, ...options }: ReportOptions & PeriodReportOptions & { url?: string }) => {
      if (url !== undefined) await (await import("../commands/period-report")).periodReport(url, options);
      else await (await import("../commands/report")).report(paths, { ...options, json: options.format === "json" });
    });
}
