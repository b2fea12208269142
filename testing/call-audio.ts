// Made-up audio whose speech starts and ends on known samples. It shares no code with the adapters.
import { createHash } from "node:crypto";

export type Encoding = "pcm24" | "pcm16" | "ulaw" | "alaw";
export const RATES = { pcm24: 24_000, pcm16: 16_000, ulaw: 8000, alaw: 8000 };

/** From and to in milliseconds, and the amplitude as a share of full scale. */
export type Speech = [from: number, to: number, amplitude?: number];

const NOISE = createHash("shake256", { outputLength: 9973 }).update("noise").digest();

/** A hum that swells and fades like syllables, over white noise. */
export function microphone(
  encoding: Encoding,
  speech: Speech[],
  fromMs: number,
  toMs: number,
  noiseAt = (ms: number) => (ms >= 0 ? 0.002 : 0),
): string {
  const rate = RATES[encoding];
  const samples = Array.from({ length: Math.round(((toMs - fromMs) * rate) / 1000) }, (_, offset) => {
    const index = Math.round((fromMs * rate) / 1000) + offset;
    const ms = (index * 1000) / rate;
    const sound = speech.find(([from, to]) => ms >= from && ms < to);
    const voice = sound ? (sound[2] ?? 0.3) * (0.7 + 0.3 * Math.sin(ms / 40)) * Math.sin(ms * 1.3) : 0;
    return Math.round((voice + noiseAt(ms) * (NOISE[index % NOISE.length] / 127.5 - 1)) * 32_767);
  });
  return encode(encoding, samples);
}

export const voice = (encoding: Encoding, ms: number) => microphone(encoding, [[0, ms]], 0, ms);

function encode(encoding: Encoding, samples: number[]): string {
  if (encoding === "ulaw" || encoding === "alaw")
    return Buffer.from(samples.map(encoding === "ulaw" ? toMuLaw : toALaw)).toString("base64");
  return Buffer.from(Int16Array.from(samples).buffer).toString("base64");
}

function toMuLaw(sample: number): number {
  const biased = Math.min(Math.abs(sample), 32_635) + 132;
  const exponent = 24 - Math.clz32(biased);
  return ~((sample < 0 ? 128 : 0) | (exponent << 4) | ((biased >> (exponent + 3)) & 15)) & 255;
}

function toALaw(sample: number): number {
  const magnitude = Math.abs(sample);
  const exponent = Math.max(24 - Math.clz32(magnitude), 0);
  return ((sample < 0 ? 0 : 128) | (exponent << 4) | ((magnitude >> Math.max(exponent + 3, 4)) & 15)) ^ 0x55;
}
