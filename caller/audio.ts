import { writeWav } from "./wav";

/** A phone line's sample rate. */
export const SAMPLE_RATE = 8000;
export const FRAME_MS = 20;
/** 1% of full scale, or -40 dBFS. */
const AUDIBLE = 328;

export const toSamples = (ms: number): number => Math.round((ms * SAMPLE_RATE) / 1000);
export const toMs = (samples: number): number => (samples * 1000) / SAMPLE_RATE;
export const isAudible = (sample: number): boolean => Math.abs(sample) >= AUDIBLE;

export interface Stretch {
  startMs: number;
  endMs: number;
}

/** Each run of sound, from its first audible sample to its last. A silence shorter than `gapMs` does not end one. */
export function findStretches(samples: Int16Array, gapMs: number): Stretch[] {
  const stretches: Stretch[] = [];
  samples.forEach((sample, position) => {
    if (!isAudible(sample)) return;
    const last = stretches.at(-1);
    if (last && toMs(position) - last.endMs < gapMs) last.endMs = toMs(position + 1);
    else stretches.push({ startMs: toMs(position), endMs: toMs(position + 1) });
  });
  return stretches;
}

export function trimSilence(samples: Int16Array): Int16Array {
  return samples.subarray(samples.findIndex(isAudible), samples.findLastIndex(isAudible) + 1);
}

/** Both sides of a call. Sample 0 of each was at `startedAt`, in epoch ms. */
export interface Recording {
  startedAt: number;
  said: Int16Array;
  heard: Int16Array;
}

/** The caller is on the left and the agent on the right. */
export const encodeWav = ({ said, heard }: Recording): Uint8Array => writeWav(SAMPLE_RATE, said, heard);

/** One side of a call, which grows as it is written. What was never written is silence. */
export class Track {
  #samples = new Int16Array(toSamples(30_000));

  write(position: number, samples: Int16Array): void {
    this.#reserve(position + samples.length);
    this.#samples.set(samples, position);
  }

  read(from: number, to: number): Int16Array {
    this.#reserve(to);
    return this.#samples.subarray(from, to);
  }

  #reserve(length: number): void {
    if (length <= this.#samples.length) return;
    const grown = new Int16Array(length * 2);
    grown.set(this.#samples);
    this.#samples = grown;
  }
}
