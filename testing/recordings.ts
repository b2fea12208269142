// The recorded calls' audio, and ways to spoil it. The truth was noted by the caller that made them.
import { FilePathSource } from "mediabunny";
import { asCall } from "../lib/audio/agent-channel";
import { decodeRecording } from "../lib/audio/decode";
import { listen } from "../lib/audio/listen";
import type { Stereo } from "../lib/audio/samples";
import { recordingSpan } from "../lib/sources/recording/span";
import { Random } from "../pipeline/random";
import { fixture, readJson, turnsFrom } from "./fixtures";

export const audioOf = (name: string, file = "audio.ogg") => decodeRecording(new FilePathSource(fixture(name, file)));
export const truthOf = (name: string) => readJson(fixture(name, "truth.json"));
/** Null for an utterance that was not answered. */
export const trueLatencies = (name: string) => truthOf(name).utterances.map(({ heardAfterMs: [ms] }) => ms ?? null);

export const hear = async (stereo: Stereo) => asCall(await listen(stereo), "right");

export async function turnsHeard(stereo: Stereo) {
  const anchors = [{ fileMs: 0, callMs: 0, rate: 1 }];
  const placement = { traceId: "a".repeat(32), conversationId: "call", resource: {}, anchors, madeAtMs: 1 };
  return turnsFrom([recordingSpan(await hear(stereo), placement)]);
}

export const slice = (samples: Int16Array, fromMs: number, toMs: number) => samples.slice(8 * fromMs, 8 * toMs);

export function add(track: Int16Array, sound: ArrayLike<number>, atMs: number, gain = 1) {
  for (let index = 0; index < sound.length; index++) track[8 * atMs + index] += Math.round(gain * sound[index]);
}

export const tone = (ms: number, ...hz: number[]) =>
  Array.from({ length: 8 * ms }, (_, at) =>
    hz.reduce((sum, one) => sum + 2000 * Math.sin((Math.PI * one * at) / 4000), 0),
  );

export function hiss(length: number, peak: number, seed: number) {
  const random = new Random(seed);
  return Array.from({ length }, () => random.between(-peak, peak));
}

/** By G.711's own formulas. */
function companded(sample: number, law: "mu" | "a") {
  const magnitude = Math.min(Math.abs(sample) + (law === "mu" ? 132 : 0), 32_767);
  const exponent = Math.max(Math.floor(Math.log2(magnitude || 1)) - 7, 0);
  const byte = (exponent << 4) | ((magnitude >> (law === "a" && exponent === 0 ? 4 : exponent + 3)) & 15);
  return law === "mu" ? ~(byte | (sample < 0 ? 128 : 0)) & 255 : (byte | (sample < 0 ? 0 : 128)) ^ 0x55;
}

const WAV_FORMS = {
  pcm16: [1, 2, (out, at, sample) => out.writeInt16LE(sample, at)],
  pcm24: [1, 3, (out, at, sample) => out.writeIntLE(256 * sample, at, 3)],
  float: [3, 4, (out, at, sample) => out.writeFloatLE(sample / 32_768, at)],
  alaw: [6, 1, (out, at, sample) => out.writeUInt8(companded(sample, "a"), at)],
  mulaw: [7, 1, (out, at, sample) => out.writeUInt8(companded(sample, "mu"), at)],
} as const;

export function wavOf(channels: Int16Array[], form: keyof typeof WAV_FORMS = "pcm16", rate = 8000) {
  const [tag, bytes, write] = WAV_FORMS[form];
  const [frames, frameBytes] = [Math.floor((channels[0].length * rate) / 8000), bytes * channels.length];
  const out = Buffer.alloc(44 + frames * frameBytes);
  out.write("RIFF....WAVEfmt ");
  out.write("data", 36);
  for (const [at, value] of [
    [4, out.length - 8],
    [16, 16],
    [24, rate],
    [28, rate * frameBytes],
    [40, out.length - 44],
  ])
    out.writeUInt32LE(value, at);
  for (const [at, value] of [
    [20, tag],
    [22, channels.length],
    [32, frameBytes],
    [34, 8 * bytes],
  ])
    out.writeUInt16LE(value, at);
  for (let frame = 0; frame < frames; frame++)
    channels.forEach((samples, place) =>
      write(out, 44 + frame * frameBytes + place * bytes, samples[Math.floor((frame * 8000) / rate)]),
    );
  return out;
}
