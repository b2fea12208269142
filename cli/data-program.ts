import type { Command } from "commander";
import type { RebuildOptions } from "./commands/rebuild";
import { configFlag, flag, urlFlag } from "./flags";

export function addDataCommands(program: Command): void {
  program
    .command("rebuild")
    .description("Derive all turns again from the stored spans, after an upgrade or a change of settings.")
    .addOption(urlFlag())
    .addOption(flag("--data-dir <directory>", "work on a stopped server's data instead"))
    .addOption(flag("--config <file>", "with --data-dir: the server's configuration file"))
    .action(async (options: RebuildOptions, command: Command) => {
      const urlWasGiven = command.getOptionValueSource("url") === "cli";
      if (urlWasGiven && command.getOptionValueSource("dataDir") === "cli")
        command.error("error: give --url or --data-dir, not both");
      if (command.getOptionValueSource("config") === "cli" && (urlWasGiven || !options.dataDir)) {
        command.error(
          "error: a running server rebuilds with its own settings. Restart it with that --config first, or use --data-dir",
        );
      }
      await (await import("./commands/rebuild")).rebuild(urlWasGiven ? { url: options.url } : options);
    });
}
