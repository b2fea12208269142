import type { Turnscope } from "@turnscope/kit";
import { traceTwilio, type AdapterOptions } from "@turnscope/kit/adapters";
import type { WebSocket } from "ws";
import type { Pipeline, TwilioMessage } from "./your-app";

export function answerCall(
  twilio: WebSocket,
  pipeline: Pipeline,
  turnscope: Turnscope,
  options?: AdapterOptions,
): void {
  const phone = traceTwilio(turnscope, options);
  let streamSid = "";
  const send = (message: object): void => {
    phone.sent(message);
    twilio.send(JSON.stringify({ ...message, streamSid }));
  };
  twilio.on("close", () => phone.end());
  twilio.on("message", (data: Buffer) => {
    const message = JSON.parse(data.toString()) as TwilioMessage;
    phone.received(message);
    if (message.event === "start") streamSid = message.streamSid;
    if (message.event === "media") pipeline.hear(message.media.payload);
  });

  pipeline.onBargeIn(() => {
    phone.interruptionDetected();
    send({ event: "clear" });
  });
  pipeline.onEndOfTurn(async () => {
    const turn = phone.commit();
    const transcript = await turn.asr({ model: "my-asr" }).run(() => pipeline.transcribe());
    let reply = "";
    for await (const token of turn.llm({ model: "my-llm" }).stream(pipeline.reply(transcript))) reply += token;
    for await (const payload of turn.tts({ model: "my-tts" }).stream(pipeline.speak(reply))) {
      send({ event: "media", media: { payload } });
    }
    send({ event: "mark", mark: { name: "answer" } });
    phone.answerSent(turn);
  });
}
