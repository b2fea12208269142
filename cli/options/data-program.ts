import type { Command } from "commander";
import { InputError } from "../../lib/base/errors";
import type { Place } from "../client/data-place";
import { flag, urlFlag } from "./flags";
import { withServerFlags } from "./storage-options";

const PLACES = ["url", "dataDir", "clickhouseUrl"] as const;

/** A flag on the command line wins over the variable of another place, which a server's environment may well hold. */
function placeOf(command: Command): Place {
  const options = command.opts<Place>();
  const given = PLACES.filter((name) => command.getOptionValueSource(name) === "cli");
  if (given.length > 1) {
    command.error(`error: give --url or ${given.includes("dataDir") ? "--data-dir" : "--clickhouse-url"}, not both`);
  }
  const fromVariables = PLACES.find((name) => command.getOptionValueSource(name) === "env" && options[name]);
  const chosen = given[0] ?? fromVariables ?? "url";
  if (chosen !== "clickhouseUrl" && command.getOptionValueSource("clickhouseCluster") === "cli")
    command.error("error: --clickhouse-cluster needs --clickhouse-url");
  const { url, dataDir, clickhouseUrl, clickhouseCluster, config } = options;
  if (chosen === "url") return { url };
  // As from an unset shell variable. Going on would work on the server at --url instead.
  if (!options[chosen]) throw new InputError(`${chosen === "dataDir" ? "--data-dir" : "--clickhouse-url"} is empty.`);
  return chosen === "dataDir" ? { url, dataDir, config } : { url, clickhouseUrl, clickhouseCluster, config };
}

export function addDataCommands(program: Command): void {
  const add = (name: string, description: string): Command =>
    withServerFlags(
      program
        .command(name)
        .description(description)
        .addOption(urlFlag())
        .addOption(flag("--data-dir <directory>", "work on a stopped server's data instead")),
    );

  add("rebuild", "Rebuild all turns from the stored spans, after an upgrade or a change of settings.")
    .addOption(flag("--config <file>", "without --url: the server's configuration file"))
    .action(async (_options: unknown, command: Command) => {
      const place = placeOf(command);
      if (command.getOptionValueSource("config") === "cli" && place.config === undefined) {
        command.error(
          "error: a running server rebuilds with its own settings. Restart it with that --config first, or use --data-dir",
        );
      }
      await (await import("../commands/rebuild")).rebuild(place);
    });

  add("backup", "Save all the data to one file.")
    .argument("<file>", "where to write it")
    .action(async (file: string, _options: unknown, command: Command) =>
      (await import("../commands/backup")).backup(file, placeOf(command)),
    );

  add("restore", "Load a backup.")
    .argument("<file>", 'a file from "turnscope backup"')
    .option("--replace", "delete the existing data; without this, the target must be empty")
    .action(async (file: string, { replace = false }: { replace?: boolean }, command: Command) =>
      (await import("../commands/restore")).restore(file, placeOf(command), replace),
    );

  add("erase", "Remove one conversation from every table, and from the disk.")
    .argument("<conversation-id>", "its full id")
    .action(async (conversationId: string, _options: unknown, command: Command) =>
      (await import("../commands/erase")).erase(conversationId, placeOf(command)),
    );
}
