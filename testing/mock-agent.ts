// An agent that answers whatever it hears after a set silence, on either protocol. It counts frames, and has no clock.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import alawmulaw from "alawmulaw";
import protobuf from "protobufjs";
import wavefile from "wavefile";
import { WebSocketServer, type WebSocket } from "ws";
import { builtInPath } from "../caller/utterance";

const Frame = protobuf
  .parse(
    `syntax = "proto3";
    message Audio { uint64 id = 1; string name = 2; bytes audio = 3; uint32 sample_rate = 4; uint32 num_channels = 5; }
    message Text { string data = 1; }
    message Stop { uint64 id = 1; }
    message Frame { oneof frame { Audio audio = 2; Text message = 4; Stop interruption = 5; } }`,
  )
  .root.lookupType("Frame");

function speechAt(rate: number, name: string): Int16Array {
  const file = new wavefile.WaveFile(readFileSync(builtInPath(name)));
  file.fromMuLaw();
  file.toSampleRate(rate);
  return Int16Array.from(file.getSamples());
}

const GREETS_AT_MS = 200;

const DIALECTS = {
  twilio: {
    rate: 8000,
    read(data: Buffer) {
      const { media, start } = JSON.parse(String(data));
      return { opening: start, samples: media && alawmulaw.mulaw.decode(Buffer.from(media.payload, "base64")) };
    },
    audio: (samples: Int16Array) =>
      JSON.stringify({
        event: "media",
        media: { payload: Buffer.from(alawmulaw.mulaw.encode(samples)).toString("base64") },
      }),
    clear: JSON.stringify({ event: "clear" }),
  },
  pipecat: {
    rate: 24_000,
    read(data: Buffer) {
      const { audio, message } = Frame.toObject(Frame.decode(data));
      return {
        opening: message && JSON.parse(message.data),
        samples: audio && new Int16Array(new Uint8Array(audio.audio).buffer),
      };
    },
    audio: (samples: Int16Array) =>
      Frame.encode({
        audio: { id: 7, audio: new Uint8Array(samples.buffer), sampleRate: 24_000, numChannels: 1 },
      }).finish(),
    clear: Frame.encode({ interruption: { id: 8 } }).finish(),
  },
};

export interface MockOptions {
  protocol?: keyof typeof DIALECTS;
  delayMs?: number;
  /** Built-in utterances. With none for the greeting, it waits to be spoken to. */
  greeting?: string[];
  answer?: string[];
  /** Speech this long stops its answer. */
  bargeInMs?: number;
  /** Which calls, counted from 0, it drops instead of answering. */
  drops?: (call: number) => boolean;
  /** The times are in epoch ms. */
  onAnswer?: (callId: string, speech: [number, number], audioAt: number) => void;
}

export async function startMockAgent(options: MockOptions = {}) {
  const { protocol = "twilio", delayMs = 400, greeting = ["price"], answer = ["price"], bargeInMs = 600 } = options;
  const dialect = DIALECTS[protocol];
  const [greetingAudio, answerAudio] = [greeting, answer].map((names) =>
    names.map((name) => dialect.audio(speechAt(dialect.rate, name))),
  );
  const calls: { request: IncomingMessage; opening?: unknown; frameSamples?: number }[] = [];
  const server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
  let mostAtOnce = 0;
  server.on("connection", (socket: WebSocket, request) => {
    const call: (typeof calls)[number] = { request };
    const isDropped = options.drops?.(calls.length);
    calls.push(call);
    mostAtOnce = Math.max(mostAtOnce, [...server.clients].filter((one) => one.readyState === one.OPEN).length);
    let [nowMs, startedAt] = [0, 0];
    let speech: [number, number] | undefined;
    socket.on("message", (data: Buffer) => {
      const { opening, samples } = dialect.read(data);
      if (opening) [call.opening, startedAt] = [opening, Date.now()];
      if (!samples) return;
      call.frameSamples = samples.length;
      nowMs += 20;
      if (nowMs === GREETS_AT_MS) for (const audio of greetingAudio) socket.send(audio);
      if (samples.some((sample: number) => Math.abs(sample) > 300)) speech = [speech?.[0] ?? nowMs - 20, nowMs];
      if (!speech) return;
      if (speech[1] === nowMs && nowMs - speech[0] >= bargeInMs) socket.send(dialect.clear);
      if (nowMs - speech[1] < delayMs) return;
      if (isDropped) return socket.terminate();
      if (speech[1] - speech[0] >= bargeInMs) {
        for (const audio of answerAudio) socket.send(audio);
        const callId = String(request.headers["x-turnscope-call-id"]);
        options.onAnswer?.(callId, [startedAt + speech[0], startedAt + speech[1]], startedAt + nowMs);
      }
      speech = undefined;
    });
  });
  await once(server, "listening");
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}/ws`,
    calls,
    mostAtOnce: () => mostAtOnce,
    close() {
      for (const socket of server.clients) socket.terminate();
      return new Promise((resolve) => server.close(resolve));
    },
  };
}
