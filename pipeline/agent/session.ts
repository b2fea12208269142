// The agent's end of a call, whatever its mode.
import type { Clock, ConversationOptions, Turnscope } from "@turnscope/kit";
import { Framer } from "../audio/pcm";
import type { DuplexModel } from "../engines/engine";
import type { Dial, End, Farewell, ToAgent } from "../protocol";
import { CascadeAgent } from "./cascade-agent";
import { DuplexAgent } from "./duplex-agent";
import type { Agent, Call, CascadeSettings } from "./settings";

export const cascadeDial =
  (turnscope: Turnscope, options: ConversationOptions, clock: Clock, settings: CascadeSettings): Dial =>
  (client) => {
    const call = { conversation: turnscope.conversation(options), client, clock };
    return session(call, new CascadeAgent(call, settings));
  };

export const duplexDial =
  (turnscope: Turnscope, options: ConversationOptions, clock: Clock, model: DuplexModel): Dial =>
  (client) => {
    const conversation = turnscope.conversation({ ...options, architecture: "speech_to_speech" });
    const call = { conversation, client, clock };
    return session(call, new DuplexAgent(call, model));
  };

function session({ conversation, client }: Call, agent: Agent): End<ToAgent> {
  const framer = new Framer();
  let isOver = false;
  const end = ({ reason, rating }: Farewell): void => {
    if (isOver) return;
    isOver = true;
    agent.hangUp();
    if (rating !== undefined) conversation.score("rating", rating);
    conversation.end(reason);
    client.close();
  };
  return {
    receive(message) {
      if (isOver) return;
      if (message instanceof Int16Array) for (const frame of framer.push(message)) agent.hear(frame);
      else if (message.type === "ping") client.receive({ type: "pong", sentAt: message.sentAt });
      else if (message.type === "goodbye") end(message);
      else {
        const { turn, playedMs } = message.report;
        conversation.clientReport(message.report);
        if (playedMs !== undefined) agent.played(turn, playedMs);
      }
    },
    close: () => end({ reason: "caller_hung_up" }),
  };
}
