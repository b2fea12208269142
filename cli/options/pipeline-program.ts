// The commands that run the reference pipeline.
import { InvalidArgumentError, Option, type Command } from "commander";
import { durationMs } from "../../lib/base/duration";
import { NETWORK_NAMES } from "../../pipeline/callers/network";
import { MODES, STRATEGIES } from "../../pipeline/protocol";
import { SCENARIO_NAMES } from "../../pipeline/simulation/scenarios";
import type { SimulateOptions } from "../commands/simulate";
import type { TalkOptions } from "../commands/talk";
import { ENGINE_NAMES } from "./endpoints";
import { agentPortFlag, flag, parseUrl, urlFlag, wholeNumber } from "./flags";

const ENGINE_JOBS = { asr: "transcription", llm: "chat", tts: "speech" };

function parseDuration(text: string): number {
  const ms = durationMs(/\d$/.test(text) ? `${text}s` : text);
  if (!(ms > 0)) throw new InvalidArgumentError("Use seconds, or a time such as 90s, 5m or 1h.");
  return ms;
}

const choice = (flags: string, description: string, choices: readonly string[], preset?: string): Option =>
  new Option(flags, description).choices(choices).default(preset);

export function addPipelineCommands(program: Command): void {
  program
    .command("simulate")
    .description("Drive simulated callers through the reference agent, over WebSockets.")
    .addOption(urlFlag())
    .addOption(choice("--scenario <name>", "the scenario to simulate", SCENARIO_NAMES, "healthy"))
    .option("--calls <number>", "concurrent callers (default: 6, and 40 for the two ramps)", wholeNumber(1, 2000))
    .addOption(new Option("--duration <time>", "seconds, or 5m").argParser(parseDuration).default(60_000, "60"))
    .option("--seed <number>", "the same seed gives the same callers", wholeNumber(0, 2 ** 31 - 1), 1)
    .addOption(choice("--mode <mode>", "the agent's architecture", [...MODES, "all"], "streaming"))
    .addOption(
      choice("--strategy <name>", "how the agent stops speaking on a barge-in", [...STRATEGIES, "all"], "stop"),
    )
    .addOption(choice("--network <profile>", "one network for every caller, instead of a mix", NETWORK_NAMES))
    .option("--record <directory>", "save each call's audio, and what its caller did")
    .addOption(agentPortFlag())
    .action(async (options: SimulateOptions) => (await import("../commands/simulate")).simulate(options));

  const talk = program
    .command("talk")
    .description("Serve a page for talking to the reference agent. Without endpoints, its engines are simulated.")
    .addOption(flag("--url <url>", "a running Turnscope (default: start a temporary one)").argParser(parseUrl))
    .addOption(agentPortFlag())
    .option("--endpointing <ms>", "the silence that ends your turn", wholeNumber(60, 5000), 500)
    .action(async (options: TalkOptions) => (await import("../commands/talk")).talk(options));
  for (const name of ENGINE_NAMES) {
    const address = `an OpenAI-compatible address for ${ENGINE_JOBS[name]}, ending in /v1`;
    talk.addOption(flag(`--${name}-url <url>`, address).argParser(parseUrl));
    talk.addOption(flag(`--${name}-model <name>`, `its model; a key goes in TURNSCOPE_${name.toUpperCase()}_KEY`));
  }
  talk.addOption(flag("--tts-voice <name>", "the voice to speak in"));
}
