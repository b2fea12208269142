import type { Turnscope } from "@turnscope/kit";
import { traceTwilioToOpenAI, type AdapterOptions } from "@turnscope/kit/adapters";
import type { OpenAIRealtimeWS } from "openai/realtime/ws";
import type { RealtimeClientEvent } from "openai/resources/realtime/realtime";
import type { WebSocket } from "ws";
import type { TwilioMessage } from "./your-app";

export function bridge(
  twilio: WebSocket,
  realtime: OpenAIRealtimeWS,
  turnscope: Turnscope,
  options?: AdapterOptions,
): void {
  const { phone, model } = traceTwilioToOpenAI(turnscope, options);
  let streamSid = "";
  const toTwilio = (message: object): void => {
    phone.sent(message);
    twilio.send(JSON.stringify({ ...message, streamSid }));
  };
  const toModel = (event: RealtimeClientEvent): void => {
    if (realtime.socket.readyState !== realtime.socket.OPEN) return;
    model.sent(event);
    realtime.send(event);
  };

  twilio.on("close", () => phone.end());
  twilio.on("message", (data: Buffer) => {
    const message = JSON.parse(data.toString()) as TwilioMessage;
    phone.received(message);
    if (message.event === "start") streamSid = message.streamSid;
    if (message.event === "media") toModel({ type: "input_audio_buffer.append", audio: message.media.payload });
  });
  realtime.socket.on("close", (code) => model.closed(code));
  realtime.on("event", (event) => {
    model.received(event);
    if (event.type === "session.created") {
      const muLaw = { format: { type: "audio/pcmu" } } as const;
      toModel({ type: "session.update", session: { type: "realtime", audio: { input: muLaw, output: muLaw } } });
    }
    if (event.type === "response.output_audio.delta") {
      toTwilio({ event: "media", media: { payload: event.delta } });
      toTwilio({ event: "mark", mark: { name: "chunk" } });
    }
    if (event.type === "input_audio_buffer.speech_started") toTwilio({ event: "clear" });
  });
}
