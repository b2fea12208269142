// A client of Pipecat's WebSocket transports with their ProtobufFrameSerializer.
import protobuf from "protobufjs";
import { z } from "zod";
import { SAMPLE_RATES } from "../lib/test-calls/target";
import { SAMPLE_RATE } from "./audio";
import type { OpenProtocol } from "./protocol";
import { Resampler } from "./resampler";

/** The fields of Pipecat's frames.proto that a caller needs. */
const Frame = protobuf
  .parse(
    `syntax = "proto3";
    message Audio { bytes audio = 3; uint32 sample_rate = 4; uint32 num_channels = 5; }
    message Message { string data = 1; }
    message Interruption {}
    message Frame { Audio audio = 2; Message message = 4; Interruption interruption = 5; }`,
  )
  .root.lookupType("Frame");

const audioSchema = z.object({
  audio: z.instanceof(Uint8Array).default(new Uint8Array()),
  sampleRate: z.int().min(SAMPLE_RATE),
  numChannels: z.int().min(1).default(1),
});
const frameSchema = z.object({ audio: audioSchema.optional(), interruption: z.object({}).optional() });

/** Pipecat serves RTVI 1 in all its releases. */
const CLIENT_READY = {
  label: "rtvi-ai",
  type: "client-ready",
  data: { version: "1.0.0", about: { library: "turnscope" } },
};
const WAV_HEADER_BYTES = 44;

function firstChannelOf({ audio, numChannels }: z.infer<typeof audioSchema>): Int16Array {
  const bytes = Buffer.from(audio);
  // With add_wav_header, each frame is a WAV file.
  const pcm = bytes.toString("latin1", 0, 4) === "RIFF" ? bytes.subarray(WAV_HEADER_BYTES) : bytes;
  const samples = new Int16Array(Math.floor(pcm.length / 2 / numChannels));
  return samples.map((_, index) => pcm.readInt16LE(2 * numChannels * index));
}

export const openPipecat: OpenProtocol = (send, { callSid, sampleRate = SAMPLE_RATES.usual }) => {
  const emit = (frame: object): void => send(Frame.encode(frame).finish());
  // Pipecat does not resample what it receives.
  const [outgoing, incoming] = [new Resampler(), new Resampler()];
  return {
    name: "Pipecat's protobuf frames",
    start: () => emit({ message: { data: JSON.stringify({ ...CLIENT_READY, id: callSid }) } }),
    sendAudio(samples) {
      const audio = new Uint8Array(outgoing.convert(samples, SAMPLE_RATE, sampleRate).buffer);
      emit({ audio: { audio, sampleRate, numChannels: 1 } });
    },
    receive(data, speaker) {
      const { audio, interruption } = frameSchema.parse(Frame.toObject(Frame.decode(data)));
      if (interruption) speaker.clear();
      if (audio) speaker.play(incoming.convert(firstChannelOf(audio), audio.sampleRate, SAMPLE_RATE));
    },
  };
};
