import { InvalidArgumentError, Option, type Command } from "commander";
import { durationMs } from "../../lib/base/duration";
import { PRESET_NAMES } from "../../lib/budget/budget";
import { PROTOCOLS, SAMPLE_RATES, SPAN_WAIT } from "../../lib/test-calls/target";
import type { CallOptions } from "../commands/call";
import { configFlag, flag, parseUrl, wholeNumber } from "./flags";

const MOST_CALLS = 200;

function parseWait(text: string): number {
  if (durationMs(text) <= durationMs("1d")) return durationMs(text);
  throw new InvalidArgumentError("Use a number and a unit, such as 0s, 30s or 5m.");
}

// Commander repeats a value that it refuses, and these may be secrets, so the command checks them.
const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addCallCommand(program: Command): void {
  program
    .command("call")
    .description("Call your own agent, and measure what the caller hears.")
    .argument("<agent-url>", "the agent's WebSocket, such as ws://127.0.0.1:7860/ws")
    .addOption(new Option("--protocol <name>", "what it speaks").choices(PROTOCOLS).makeOptionMandatory())
    .option(
      "--turns <number>",
      "user turns in all (default: 8 for each of --calls, or the script's)",
      wholeNumber(1, 100_000),
    )
    .option("--calls <number>", `calls at once, up to ${MOST_CALLS}`, wholeNumber(1, MOST_CALLS), 1)
    .option("--ramp <time>", "how long it takes to reach --calls (default: about half of the run)", parseWait)
    .option("--script <file>", "a YAML script (default: a plain conversation)")
    .option("--header <name: value>", "a header of the handshake; may be repeated", collect)
    .option("--parameter <name=value>", "a stream parameter; may be repeated", collect)
    .option(
      "--sample-rate <hertz>",
      `for pipecat: the agent's audio_in_sample_rate (default: ${SAMPLE_RATES.usual})`,
      wholeNumber(SAMPLE_RATES.least, SAMPLE_RATES.most),
    )
    .option("--record <directory>", "keep each call as a stereo WAV file")
    .addOption(flag("--url <url>", "also send the turns to this running Turnscope").argParser(parseUrl))
    .addOption(
      new Option("--wait-for-spans <time>", "with --url: how long after a call to wait for the agent's own spans")
        .argParser(parseWait)
        .default(durationMs(SPAN_WAIT), SPAN_WAIT),
    )
    .option("--service <name>", "the service of calls that join no spans", "test-calls")
    .option("--json", "print the summary and every turn as JSON")
    .addOption(new Option("--budget <preset>", "use a preset instead of the service's budget").choices(PRESET_NAMES))
    .addOption(configFlag())
    .action(async (agentUrl: string, options: CallOptions) =>
      (await import("../commands/call")).call(agentUrl, options),
    );
}
