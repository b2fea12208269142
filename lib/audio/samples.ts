import { HOUR_MS } from "../base/duration";

/** Audio is measured at a phone line's rate, whatever it came in. */
export const SAMPLE_RATE = 8000;
export const SAMPLES_PER_MS = SAMPLE_RATE / 1000;
export const FULL_SCALE = 32_768;

/** A recording is held in memory, at 115 MB an hour. */
export const LONGEST_RECORDING_MS = 2 * HOUR_MS;

/** Left, then right. */
export type Stereo = [Int16Array, Int16Array];

/** As a ratio of powers. */
export const decibels = (level: number): number => 10 ** (level / 10);

/** 0 for no values. */
export const quantile = (values: ArrayLike<number>, rank: number): number =>
  Float32Array.from(values).sort()[Math.floor(rank * (values.length - 1))] ?? 0;
