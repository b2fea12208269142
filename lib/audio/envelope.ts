// A channel's power over time, in three bands, and the noise under it.
import { decibels, FULL_SCALE, quantile, SAMPLE_RATE, SAMPLES_PER_MS } from "./samples";

export const FRAME_MS = 5;
export const FRAME_SAMPLES = FRAME_MS * SAMPLES_PER_MS;
/** Slow figures, such as the noise, are worked out for each 100 ms. */
export const BLOCK_FRAMES = 20;

/** Apart, a faint consonant stands out of noise in which it would drown. The lowest leaves out mains hum. */
const BAND_EDGES_HZ = [
  [150, 700],
  [700, 2000],
  [2000, 3950],
] as const;
const NOISE_BLOCKS = 80;

export interface Band {
  /** For each frame, where full scale is 1. */
  power: Float32Array;
  /** For each block. */
  noise: Float32Array;
}

export interface Envelope {
  bands: Band[];
  /** The bands' sum. */
  power: Float32Array;
}

/** A second-order Butterworth filter, which is fed one sample at a time. */
class Biquad {
  readonly #gain: number;
  readonly #middle: number;
  readonly #a1: number;
  readonly #a2: number;
  #first = 0;
  #second = 0;

  constructor(passes: "above" | "below", hz: number) {
    const k = Math.tan((Math.PI * hz) / SAMPLE_RATE);
    const scale = 1 / (1 + Math.SQRT2 * k + k * k);
    this.#gain = passes === "below" ? k * k * scale : scale;
    this.#middle = (passes === "below" ? 2 : -2) * this.#gain;
    this.#a1 = 2 * (k * k - 1) * scale;
    this.#a2 = (1 - Math.SQRT2 * k + k * k) * scale;
  }

  next(input: number): number {
    const output = this.#gain * input + this.#first;
    // The offset keeps digital silence from decaying into denormal numbers, which are slow.
    this.#first = this.#middle * input - this.#a1 * output + this.#second + 1e-20;
    this.#second = this.#gain * input - this.#a2 * output;
    return output;
  }
}

/** Each frame is averaged with its neighbours, which spans the pitch period of a deep voice. */
function powerIn(samples: Int16Array, [lowHz, highHz]: readonly [number, number]): Float32Array {
  const [above, below] = [new Biquad("above", lowHz), new Biquad("below", highHz)];
  const power = new Float32Array(Math.floor(samples.length / FRAME_SAMPLES));
  for (let frame = 0; frame < power.length; frame++) {
    let energy = 0;
    for (let index = frame * FRAME_SAMPLES; index < (frame + 1) * FRAME_SAMPLES; index++) {
      const filtered = below.next(above.next(samples[index] ?? 0));
      energy += filtered * filtered;
    }
    const third = energy / (3 * FRAME_SAMPLES * FULL_SCALE ** 2);
    for (let near = Math.max(frame - 1, 0); near <= Math.min(frame + 1, power.length - 1); near++)
      power[near] = (power[near] ?? 0) + third;
  }
  return power;
}

export function byBlock(frames: Float32Array, summarise: (block: Float32Array) => number): Float32Array {
  const length = Math.ceil(frames.length / BLOCK_FRAMES);
  return Float32Array.from({ length }, (_, block) => {
    // The last one reaches back, so that it is as long as the others.
    const from = Math.max(Math.min(block * BLOCK_FRAMES, frames.length - BLOCK_FRAMES), 0);
    return summarise(frames.subarray(from, from + BLOCK_FRAMES));
  });
}

export const meanOf = (values: Float32Array): number =>
  values.reduce((total, value) => total + value, 0) / values.length;
export const peakOf = (values: Float32Array): number => values.reduce((most, value) => Math.max(most, value), 0);
const leastOf = (values: Float32Array): number => values.reduce((least, value) => Math.min(least, value), Infinity);

/** The quietest block nearby. Noise can set in or stop, so the louder side counts, unless that is loud enough to be speech. */
function noiseUnder(power: Float32Array): Float32Array {
  const means = byBlock(power, meanOf);
  const ceiling = quantile(means, 0.98) * decibels(-18);
  return means.map((_, block) => {
    // Near an end of the recording, a side that is cut short could be all speech.
    const [from, to] = [Math.max(block - NOISE_BLOCKS, 0), Math.min(block + NOISE_BLOCKS, means.length)];
    const before = leastOf(means.subarray(from, Math.max(block + 1, NOISE_BLOCKS)));
    const after = leastOf(means.subarray(Math.max(Math.min(block, means.length - NOISE_BLOCKS), 0), to));
    return Math.max(before, after) < ceiling ? Math.max(before, after) : Math.min(before, after);
  });
}

export function envelopeOf(samples: Int16Array): Envelope {
  const bands = BAND_EDGES_HZ.map((edges) => powerIn(samples, edges)).map((power) => ({
    power,
    noise: noiseUnder(power),
  }));
  const power = new Float32Array(bands[0]?.power.length ?? 0);
  for (const band of bands) band.power.forEach((part, frame) => (power[frame] = (power[frame] ?? 0) + part));
  return { bands, power };
}
