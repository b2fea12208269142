import { Command, InvalidArgumentError } from "commander";
import { InputError } from "../lib/base/errors";
import { VERSION } from "../lib/base/version";
import { DEFAULT_PORTS, ROLES, type Role, type ServeOptions } from "../runtime/serve-options";
import type { DemoOptions } from "./commands/demo";
import type { ImportOptions } from "./commands/import";
import type { PlatformImportOptions } from "./commands/import-platform";
import { withAccessFlags, withTokenFlag } from "./options/access-flags";
import { addCallCommand } from "./options/call-program";
import { addCheckCommand } from "./options/check-program";
import { addDataCommands } from "./options/data-program";
import { agentPortFlag, configFlag, flag, parseLength, portFlag, urlFlag } from "./options/flags";
import { addPipelineCommands } from "./options/pipeline-program";
import { withRecordingFlags } from "./options/recording-flags";
import { addReportCommand } from "./options/report-program";
import { withStorageFlags } from "./options/storage-options";

const FILES = "trace files, stereo recordings or platforms' reports, or folders of them";

function parseRoles(text: string): Role[] {
  const names = text.split(",").map((name) => name.trim());
  const roles = ROLES.filter((role) => names.includes(role));
  if (roles.length !== new Set(names).size) throw new InvalidArgumentError(`Use some of ${ROLES.join(",")}.`);
  return roles;
}

const withServeFlags = (command: Command, defaultDirectory: string): Command =>
  withStorageFlags(command, defaultDirectory)
    .addOption(configFlag())
    .addOption(flag("--host <address>", "the address to listen on").default("127.0.0.1"))
    .addOption(portFlag("port", "dashboard, API and OTLP/HTTP", DEFAULT_PORTS.port))
    .addOption(portFlag("otlp-http-port", "OTLP/HTTP", DEFAULT_PORTS.otlpHttpPort))
    .addOption(portFlag("otlp-grpc-port", "OTLP/gRPC", DEFAULT_PORTS.otlpGrpcPort))
    .addOption(
      flag("--role <roles>", "the roles to run")
        .argParser(parseRoles)
        .default([...ROLES], ROLES.join(",")),
    );

// Each command loads its own code, so that `report` starts without the server's.
export function createProgram(): Command {
  const program = new Command("turnscope")
    .description("Observability for real-time voice agents.")
    .version(VERSION)
    .exitOverride();

  withAccessFlags(withServeFlags(program.command("serve"), "~/.turnscope"))
    .description("Receive spans, and serve the dashboard and API.")
    .action(async (options: ServeOptions) => (await import("./commands/serve")).serve(options));

  withAccessFlags(withServeFlags(program.command("demo"), "a temporary one"))
    .description("Serve a day of simulated history and live simulated calls.")
    .addOption(agentPortFlag())
    .action(async (options: DemoOptions) =>
      (await import("./commands/demo")).demo({ ...options, sendsToItself: true }),
    );

  addReportCommand(program, FILES);

  program
    .command("import")
    .description("Send trace files, the turns of recordings, or a hosted platform's calls to a running server.")
    .argument("[files...]", FILES)
    .addOption(urlFlag())
    .option("--platform <name>", "fetch past calls from this platform in the configuration")
    .option("--last <duration>", "how far back to fetch, such as 7d", parseLength)
    .addOption(configFlag())
    .action(async (paths: string[], { platform, ...options }: ImportOptions & Partial<PlatformImportOptions>) => {
      if (paths.length > 0 ? platform !== undefined || options.last !== undefined : platform === undefined)
        throw new InputError("Give either files, or --platform with --last.");
      if (platform === undefined) await (await import("./commands/import")).importFiles(paths, options);
      else await (await import("./commands/import-platform")).importPlatform({ ...options, platform });
    });

  addCheckCommand(program);
  for (const command of program.commands)
    if (["report", "import", "check"].includes(command.name())) withRecordingFlags(command);
  addCallCommand(program);
  addDataCommands(program);
  addPipelineCommands(program);
  for (const command of program.commands)
    if (command.options.some(({ long }) => long === "--url")) withTokenFlag(command);
  return program;
}
