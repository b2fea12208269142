import { Command, InvalidArgumentError, Option } from "commander";
import { PRESET_NAMES } from "../lib/figures/budget";
import { VERSION } from "../lib/version";
import type { DemoOptions } from "./commands/demo";
import type { ImportOptions } from "./commands/import";
import type { RebuildOptions } from "./commands/rebuild";
import type { ReportOptions } from "./commands/report";
import { agentPortFlag, configFlag, flag, portFlag, urlFlag } from "./flags";
import { addPipelineCommands } from "./pipeline-program";
import { DEFAULT_PORTS, ROLES, type Role, type ServeOptions } from "./serve-options";

function parseRoles(text: string): Role[] {
  const names = text.split(",").map((name) => name.trim());
  const roles = ROLES.filter((role) => names.includes(role));
  if (roles.length !== new Set(names).size) throw new InvalidArgumentError(`Use some of ${ROLES.join(",")}.`);
  return roles;
}

const withServeFlags = (command: Command, defaultDirectory: string): Command =>
  command
    .addOption(
      flag("--data-dir <directory>", `where embedded ClickHouse keeps the data (default: ${defaultDirectory})`),
    )
    .addOption(flag("--clickhouse-url <url>", "use a ClickHouse server instead").conflicts("dataDir"))
    .addOption(configFlag())
    .addOption(flag("--host <address>", "the address to listen on").default("127.0.0.1"))
    .addOption(portFlag("port", "dashboard, API and OTLP/HTTP", DEFAULT_PORTS.port))
    .addOption(portFlag("otlp-http-port", "OTLP/HTTP", DEFAULT_PORTS.otlpHttpPort))
    .addOption(portFlag("otlp-grpc-port", "OTLP/gRPC", DEFAULT_PORTS.otlpGrpcPort))
    .addOption(
      flag("--role <roles>", "the parts to run")
        .argParser(parseRoles)
        .default([...ROLES], ROLES.join(",")),
    );

// Each command loads its own code, so that `report` starts without the server's.
export function createProgram(): Command {
  const program = new Command("turnscope")
    .description("Observability for real-time voice agents.")
    .version(VERSION)
    .exitOverride();

  withServeFlags(program.command("serve"), "~/.turnscope")
    .description("Receive spans, and serve the dashboard and API.")
    .action(async (options: ServeOptions) => (await import("./commands/serve")).serve(options));

  withServeFlags(program.command("demo"), "a temporary one")
    .description("Serve a day of simulated history and live simulated calls.")
    .addOption(agentPortFlag())
    .action(async (options: DemoOptions) => (await import("./commands/demo")).demo(options));

  program
    .command("report")
    .description("Print the budget breakdown of OTLP files, with no server.")
    .argument("<files...>", "OTLP files or folders of them")
    .option("--json", "print the summary and every turn as JSON")
    .addOption(new Option("--budget <preset>", "use a preset instead of each service's budget").choices(PRESET_NAMES))
    .addOption(configFlag())
    .action(async (paths: string[], options: ReportOptions) =>
      (await import("./commands/report")).report(paths, options),
    );

  program
    .command("import")
    .description("Send OTLP files to a running server.")
    .argument("<files...>", "OTLP files or folders of them")
    .addOption(urlFlag())
    .action(async (paths: string[], options: ImportOptions) =>
      (await import("./commands/import")).importFiles(paths, options),
    );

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

  addPipelineCommands(program);
  return program;
}
