// Twilio's side of Media Streams: https://www.twilio.com/docs/voice/media-streams/websocket-messages
import alawmulaw from "alawmulaw";
import { z } from "zod";
import { SAMPLE_RATE, toMs } from "./audio";
import type { OpenProtocol } from "./protocol";

const ACCOUNT_SID = `AC${"0".repeat(32)}`;

const agentMessageSchema = z.object({
  event: z.string(),
  media: z.object({ payload: z.base64() }).optional(),
  mark: z.object({ name: z.string() }).optional(),
});

export const openTwilio: OpenProtocol = (send, { callSid, streamSid, parameters = {} }) => {
  const call = { accountSid: ACCOUNT_SID, callSid };
  let sequenceNumber = 0;
  const emit = (event: string, body: object): void =>
    send(JSON.stringify({ event, sequenceNumber: String(++sequenceNumber), streamSid, [event]: body }));
  return {
    name: "Twilio's Media Streams",
    start() {
      send(JSON.stringify({ event: "connected", protocol: "Call", version: "1.0.0" }));
      emit("start", {
        ...call,
        streamSid,
        tracks: ["inbound"],
        mediaFormat: { encoding: "audio/x-mulaw", sampleRate: SAMPLE_RATE, channels: 1 },
        customParameters: parameters,
      });
    },
    sendAudio: (samples, position) =>
      emit("media", {
        track: "inbound",
        chunk: String(position / samples.length + 1),
        timestamp: String(toMs(position)),
        payload: Buffer.from(alawmulaw.mulaw.encode(samples)).toString("base64"),
      }),
    receive(data, speaker) {
      const { event, media, mark } = agentMessageSchema.parse(JSON.parse(data.toString()));
      if (event === "clear") speaker.clear();
      if (mark) speaker.mark(mark.name);
      if (media) speaker.play(alawmulaw.mulaw.decode(Buffer.from(media.payload, "base64")));
    },
    press: (digit) => emit("dtmf", { track: "inbound_track", digit }),
    echoMark: (name) => emit("mark", { name }),
    stop: () => emit("stop", call),
  };
};
