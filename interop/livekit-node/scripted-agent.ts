import { llm, voice } from "@livekit/agents";
import type { Call } from "./call.js";
import { sleep } from "./clock.js";

/** The agent: a greeting, a hook and two tools, all timed by the script. */
export class ScriptedAgent extends voice.Agent {
  constructor(
    private readonly call: Call,
    id: string,
  ) {
    super({
      id,
      instructions: "You answer the phone for a bike shop.",
      tools: [
        llm.tool({
          name: "look_up",
          description: "Look up the caller's repair.",
          execute: async () => {
            await work(call);
            return "ready, 40 to pay";
          },
        }),
        llm.tool({
          name: "transfer",
          description: "Hand the caller over to billing.",
          execute: async () => {
            await work(call);
            return llm.handoff({ agent: new ScriptedAgent(call, "billing_agent") });
          },
        }),
      ],
    });
  }

  override onEnter(): Promise<void> {
    const { opening, reply } = this.call.current.script;
    if (opening === "say") this.session.say(reply);
    else this.session.generateReply();
    return Promise.resolve();
  }

  override async onUserTurnCompleted(): Promise<void> {
    await sleep(this.call.current.script.hookMs);
  }
}

async function work({ current: turn }: Call): Promise<void> {
  const start = Date.now();
  await sleep(turn.script.toolMs);
  turn.tool = { start, end: Date.now() };
}
