// Where audio was cut rather than spoken: a voice rises and dies away, and a buffer starts and stops at once.
import type { Interval } from "../turns/timeline";
import { decibels, FULL_SCALE, SAMPLES_PER_MS } from "./samples";

const DROPOUT_MS = { least: 15, most: 300 };
const CLICK = { overAround: 5, apartMs: 50 };

function powerOver(samples: Int16Array, from: number, length: number): number {
  let energy = 0;
  for (let index = from; index < from + length; index++) energy += (samples[index] ?? 0) ** 2;
  return energy / length / FULL_SCALE ** 2;
}

/** Whether speech stops there in full voice, as when an agent is interrupted. */
export const isCutOff = (samples: Int16Array, endMs: number, speechPower: number): boolean =>
  powerOver(samples, (endMs - 20) * SAMPLES_PER_MS, 15 * SAMPLES_PER_MS) > speechPower * decibels(-13);

/** Holes with a voice in full sound on both sides. One that falls on a consonant or a pause is not found. */
export function findDropouts(
  samples: Int16Array,
  { from, to }: Interval,
  speechPower: number,
  noisePower: number,
): number[] {
  const emptyPower = speechPower * decibels(-50) + noisePower * decibels(10);
  const quiet = FULL_SCALE * Math.sqrt(speechPower * decibels(-32));
  const edge = 3 * SAMPLES_PER_MS;
  const isLoud = (start: number): boolean => powerOver(samples, start, edge) > speechPower * decibels(-16);
  const dropouts: number[] = [];
  let holeFrom = from * SAMPLES_PER_MS;
  for (let index = holeFrom; index < to * SAMPLES_PER_MS; index++) {
    if (Math.abs(samples[index] ?? 0) <= quiet) continue;
    const holeMs = (index - holeFrom) / SAMPLES_PER_MS;
    const isHole = holeMs >= DROPOUT_MS.least && holeMs <= DROPOUT_MS.most && isLoud(holeFrom - edge) && isLoud(index);
    // The closure of a "t" or a "k" dies away, and a hole is empty from its start.
    if (isHole && powerOver(samples, holeFrom + edge, 2 * edge) < emptyPower)
      dropouts.push(Math.round(holeFrom / SAMPLES_PER_MS));
    holeFrom = index + 1;
  }
  return dropouts;
}

/** Jumps in the waveform that are as large as the speech, and far larger than anything for 20 ms around. */
export function findClicks(samples: Int16Array, { from, to }: Interval, speechPower: number): number[] {
  const bendAt = (index: number): number =>
    Math.abs((samples[index - 1] ?? 0) - 2 * (samples[index] ?? 0) + (samples[index + 1] ?? 0));
  const least = 2 * FULL_SCALE * Math.sqrt(speechPower);
  const clicks: number[] = [];
  for (let index = from * SAMPLES_PER_MS; index < to * SAMPLES_PER_MS; index++) {
    const bend = bendAt(index);
    if (bend < least) continue;
    let isAlone = true;
    for (let apart = SAMPLES_PER_MS; isAlone && apart < 20 * SAMPLES_PER_MS; apart++)
      isAlone = CLICK.overAround * Math.max(bendAt(index - apart), bendAt(index + apart)) < bend;
    if (!isAlone) continue;
    clicks.push(Math.round(index / SAMPLES_PER_MS));
    index += CLICK.apartMs * SAMPLES_PER_MS;
  }
  return clicks;
}
