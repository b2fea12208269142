import type { Clock, Turnscope } from "@turnscope/kit";
import { Agent } from "./agent";
import { Caller } from "./caller";
import type { Engines } from "./engines";
import { line } from "./line";
import type { Random } from "./random";
import { sleep } from "./time";

export interface CallPlan {
  id: string;
  turnscope: Turnscope;
  engines: Engines;
  clock: Clock;
  random: Random;
  /** One way. */
  networkMs: number;
  /** Makes the caller hang up. */
  signal?: AbortSignal;
}

/** One simulated caller talks to the reference agent. Resolves when the agent has seen the hang-up. */
export async function playCall({ id, turnscope, engines, clock, random, networkMs, signal }: CallPlan): Promise<void> {
  const { toAgent, toCaller } = line(
    clock,
    networkMs,
    () => agent,
    () => caller,
  );
  const agent: Agent = new Agent(turnscope.conversation({ id, transport: "websocket" }), engines, clock, toCaller);
  const caller: Caller = new Caller(toAgent, clock, random, signal);
  agent.greet();
  await caller.makeCall();
  await sleep(clock, networkMs + 1);
}
