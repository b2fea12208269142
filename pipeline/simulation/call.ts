import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Clock } from "@turnscope/kit";
import { Caller, type Act } from "../callers/caller";
import { through, type Network } from "../callers/network";
import { Phone } from "../callers/phone";
import { Tape, tapped } from "../callers/tape";
import type { TapeScript } from "../callers/tape-script";
import type { Dial } from "../protocol";
import type { Random } from "../random";

export interface CallPlan {
  dial: Dial;
  network: Network;
  clock: Clock;
  random: Random;
  mustLeave: () => boolean;
  /** Tapes both ends of the network, and gives a `Recording`. */
  isRecorded: boolean;
  /** Takes the call as its caller spoke and heard it, which costs far less than a `Recording`. */
  onTape?: (script: TapeScript) => void;
  onAnswer?: () => void;
}

export interface Recording {
  startedAt: number;
  /** As the caller spoke and heard it. */
  atCaller: Tape;
  /** As it passed the agent's end of the network. */
  atAgent: Tape;
  acts: Act[];
  cuts: number[];
}

/** One simulated caller makes one call. Resolves once the agent has seen the hang-up. */
export async function playCall(plan: CallPlan): Promise<Recording | undefined> {
  const { network, clock, random, isRecorded, onTape, onAnswer } = plan;
  const startedAt = clock.now();
  const atCaller = isRecorded || onTape ? new Tape(startedAt) : undefined;
  const atAgent = isRecorded ? new Tape(startedAt) : undefined;
  const agent = atAgent ? tapped(atAgent, clock, plan.dial) : plan.dial;
  const dial = through(network, clock, random.fork(), agent);
  const phone = new Phone({ dial, clock, noise: network.noise, tape: atCaller, onAnswer });
  const acts = await new Caller(phone, clock, random, plan.mustLeave).makeCall();
  await phone.disconnected;
  if (atCaller) onTape?.(atCaller.script());
  return atCaller && atAgent && { startedAt, acts, cuts: phone.cuts, atCaller, atAgent };
}

/** Writes both tapes, and what the caller did, with times in milliseconds into them. */
export async function saveRecording(folder: string, id: string, recording: Recording): Promise<void> {
  const { startedAt, atCaller, atAgent } = recording;
  const acts = recording.acts.map(({ kind, from, until }) => ({
    kind,
    fromMs: from - startedAt,
    untilMs: until - startedAt,
  }));
  const cutsMs = recording.cuts.map((at) => at - startedAt);
  await writeFile(join(folder, `${id}.wav`), atCaller.wav());
  await writeFile(join(folder, `${id}.at-agent.wav`), atAgent.wav());
  await writeFile(
    join(folder, `${id}.json`),
    JSON.stringify({ startedAt: new Date(startedAt).toISOString(), acts, cutsMs }),
  );
}
