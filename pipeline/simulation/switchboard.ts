import { randomBytes } from "node:crypto";
import type { Clock, OverlapStrategy } from "@turnscope/kit";
import { NETWORKS, type NetworkName } from "../callers/network";
import type { TapeScript } from "../callers/tape-script";
import type { Dial, Mode } from "../protocol";
import type { Random } from "../random";
import { playCall, type Recording } from "./call";
import type { Fleet } from "./fleet";

/** Repeats stand for how common a network is. */
const USUAL_NETWORKS: [NetworkName, ...NetworkName[]] = [
  "wired",
  "wired",
  "broadband",
  "broadband",
  "broadband",
  "broadband",
  "mobile",
  "telephone",
];

/** Carries a call to its agent. Without one, the call stays within the process. */
export type Line = (agent: Dial) => Dial;

/** Takes a finished call's audio, as its caller spoke and heard it. */
export type KeepTape = (conversationId: string, script: TapeScript) => void;

export interface Traffic {
  /** Calls take these in turn. */
  modes: readonly Mode[];
  strategies: readonly OverlapStrategy[];
  /** Default: a mix. */
  network?: NetworkName;
  serviceOf(mode: Mode): string;
  tags?: Record<string, string>;
  onRecording?: (id: string, recording: Recording) => Promise<void> | void;
  onTape?: KeepTape;
  /** For each answer to a caller's speech, as it begins to arrive. */
  onAnswer?: (mode: Mode) => void;
}

/** Makes up callers, and puts each through to one of the fleet's agents. */
export class Switchboard {
  callsPlaced = 0;
  /** The same seed gives the same calls, and two runs must still not share ids. */
  readonly id = randomBytes(3).toString("hex");
  readonly #callsIn = new Map<Mode, number>();

  constructor(
    private readonly fleet: Fleet,
    private readonly clock: Clock,
    private readonly random: Random,
    private readonly traffic: Traffic,
  ) {}

  async placeCall(mustLeave: () => boolean, line?: Line): Promise<void> {
    const { fleet, clock } = this;
    const { modes, strategies, tags, onRecording, onTape, onAnswer } = this.traffic;
    const number = this.callsPlaced++;
    const random = this.random.fork();
    const networkName = this.traffic.network ?? random.pick(USUAL_NETWORKS);
    const mode = modes[number % modes.length] ?? "streaming";
    // Counting each mode's calls gives every mode the same share of each other variation.
    const round = this.#callsIn.get(mode) ?? 0;
    this.#callsIn.set(mode, round + 1);
    const farMs = round % 3 === 2 ? fleet.conditions().farRegionMs : 0;
    const id = `call-${this.id}-${number}`;
    const agent = fleet.agentFor(
      {
        id,
        service: this.traffic.serviceOf(mode),
        mode,
        strategy: strategies[Math.floor(round / 2) % strategies.length] ?? "stop",
        region: farMs > 0 ? "ap-south" : random.pick(["eu-west", "us-east"]),
        isCanary: round % 2 === 1,
        transport: networkName === "telephone" ? "pstn" : "websocket",
        tags: { ...tags, run: this.id, network: networkName },
      },
      random.fork(),
    );
    const network = { ...NETWORKS[networkName], delayMs: NETWORKS[networkName].delayMs + farMs };
    const dial = line ? line(agent) : agent;
    const recording = await playCall({
      dial,
      network,
      clock,
      random,
      mustLeave,
      isRecorded: onRecording !== undefined,
      onTape: onTape && ((script) => onTape(id, script)),
      onAnswer: () => onAnswer?.(mode),
    });
    if (recording) await onRecording?.(id, recording);
  }
}
