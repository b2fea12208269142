import { Option, type Command } from "commander";
import { CHANNEL_NAMES, type ChannelName } from "../../lib/audio/agent-channel";
import { parseTime } from "./flags";

export interface RecordingOptions {
  agentChannel?: ChannelName;
  /** Milliseconds since the epoch. */
  startedAt?: number;
  conversation?: string;
  service?: string;
}

export const withRecordingFlags = (command: Command): Command =>
  command
    .addOption(
      new Option("--agent-channel <side>", "for recordings: where the agent is (default: worked out)").choices(
        CHANNEL_NAMES,
      ),
    )
    .addOption(
      new Option("--started-at <time>", "for one recording: the time of its first sample (default: by the file's date)")
        .argParser(parseTime)
        .conflicts("conversation"),
    )
    .option("--conversation <id>", "for one recording: the traced call that it is of")
    .option("--service <name>", "for platforms' reports, and recordings of calls that were not traced");
