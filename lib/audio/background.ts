// What sounds between the words: noise, or the music that some agents play under a whole call.
import { byBlock, peakOf, type Band } from "./envelope";
import { decibels, quantile } from "./samples";

/** Speech reaches its full loudness in any stretch this long, so a quiet one is a lull. */
const STRETCH_BLOCKS = 5;
const BELOW_SPEECH = decibels(-13);
const NEARBY_BLOCKS = 150;
/** Of fewer, most would hold only the ends of words. */
const FEWEST_LULLS = 12;
/** Noise has much the same peaks in every lull, and music swells and fades. */
const SWELL = decibels(1.5);

/** For each block, the power that a band must pass to be so. */
export type Levels = Record<"faint" | "audible" | "clear", Float32Array>;

export function levelsOver({ power, noise }: Band, bleed: Float32Array | undefined): Levels {
  const peaks = byBlock(bleed ? power.map((level, frame) => level - (bleed[frame] ?? 0)) : power, peakOf);
  const ceiling = quantile(peaks, 0.95) * BELOW_SPEECH;
  const stretches = peaks.map((_, block) => peakOf(peaks.subarray(block, block + STRETCH_BLOCKS)));
  const levels = { faint: noise.slice(), audible: noise.slice(), clear: noise.slice() };
  noise.forEach((floor, block) => {
    const lulls = stretches
      .subarray(Math.max(block - NEARBY_BLOCKS, 0), block + NEARBY_BLOCKS)
      .filter((peak) => peak < ceiling)
      .sort();
    const rank = (share: number): number =>
      lulls.length < FEWEST_LULLS ? 0 : (lulls[Math.floor(share * lulls.length)] ?? 0);
    const isMusic = rank(0.6) > SWELL * rank(0.1) && rank(0.3) > floor * decibels(3);
    const music = isMusic ? decibels(3) * Math.min(rank(0.9), rank(0.4) * decibels(12)) : 0;
    levels.faint[block] = Math.max(floor * decibels(2), rank(0.3) * decibels(-1), music);
    levels.audible[block] = Math.max(floor * decibels(7), rank(0.4) * decibels(3), music);
    levels.clear[block] = Math.max(floor * decibels(13), music * decibels(2));
  });
  return levels;
}
