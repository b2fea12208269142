// Twilio's end of a media stream: it sends the caller's audio, plays what it is sent, and echoes marks.
import { once } from "node:events";
import { WebSocket } from "ws";
import { toMs, toSamples } from "../caller/audio";
import { Playback } from "../caller/playback";
import type { Speech } from "./call-audio";
import type { ScriptedCall } from "./scripted-call";

/** Audio starts to play this long after it is sent. */
export const PLAYBACK_LAG_MS = 100;

export async function dial(call: ScriptedCall) {
  const { port, connected } = await call.listen();
  const peer = new WebSocket(`ws://127.0.0.1:${port}`);
  const [socket] = await Promise.all([connected, once(peer, "open")]);
  const streamSid = "MZ1";
  let sequence = 0;
  const emit = (event: string, body: object) =>
    peer.send(JSON.stringify({ event, sequenceNumber: String(++sequence), streamSid, [event]: body }));

  const playback = new Playback();
  const echoMarks = () => playback.takeDueMarks(toSamples(call.now)).forEach((name) => emit("mark", { name }));
  peer.on("message", (data) => {
    const { event, media, mark, ...message } = JSON.parse(String(data));
    if (message.streamSid !== streamSid) return;
    if (event === "media")
      playback.play(new Int16Array(Buffer.byteLength(media.payload, "base64")), toSamples(call.now + PLAYBACK_LAG_MS));
    if (event === "mark") {
      playback.mark(mark.name);
      call.at(toMs(playback.bufferedUntil), echoMarks);
    }
    if (event === "clear") {
      playback.clear(toSamples(call.now));
      echoMarks();
    }
  });

  return {
    /** The app's end. */
    socket,
    start(speech: Speech[]) {
      peer.send(JSON.stringify({ event: "connected", protocol: "Call", version: "1.0.0" }));
      const mediaFormat = { encoding: "audio/x-mulaw", sampleRate: 8000, channels: 1 };
      emit("start", { streamSid, callSid: `CA-${call.options.id}`, tracks: ["inbound"], mediaFormat });
      call.speak("ulaw", speech, (payload) =>
        emit("media", { track: "inbound", chunk: String(call.now / 20), timestamp: String(call.now - 20), payload }),
      );
    },
    hangUp: (ms: number) => call.at(ms, () => emit("stop", {})),
  };
}
