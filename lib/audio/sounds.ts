// Where a channel makes a sound of its own. A voice detector's edges are off by 100 ms, so they are placed by energy.
import { SHORTEST_PAUSE_MS, type Interval } from "../turns/timeline";
import { BLOCK_FRAMES, byBlock, FRAME_MS, peakOf, type Envelope } from "./envelope";
import { decibels, quantile } from "./samples";

const OVER_NOISE = { audible: decibels(7), clear: decibels(13) };
/** A sound ends where it has fallen this far below its loudest moment nearby. The rest is breath and echo. */
const BELOW_NEARBY = decibels(-35);
const NEARBY_BLOCKS = 6;
/** A sound that never comes this near to the channel's speech is in the background. */
const BELOW_SPEECH = decibels(-24);
const QUIETEST = decibels(-65);

export interface Sounds {
  sounds: Interval[];
  /** For each frame, the power that is neither noise nor bleed. */
  power: Float32Array;
  /** That of the channel's loud vowels. */
  speechPower: number;
}

function ownPower({ bands, power }: Envelope, bleed: Float32Array[] | null, overNoise: number): Float32Array {
  const own = new Float32Array(power.length);
  bands.forEach((band, place) => {
    const foreign = bleed?.[place];
    for (let frame = 0; frame < own.length; frame++) {
      const level = band.power[frame] ?? 0;
      const mask = overNoise * (band.noise[Math.floor(frame / BLOCK_FRAMES)] ?? 0) + (foreign?.[frame] ?? 0);
      if (level > mask) own[frame] = (own[frame] ?? 0) + level;
    }
  });
  return own;
}

export function findSounds(envelope: Envelope, bleed: Float32Array[] | null): Sounds {
  const [power, clear] = [ownPower(envelope, bleed, OVER_NOISE.audible), ownPower(envelope, bleed, OVER_NOISE.clear)];
  const peaks = byBlock(power, peakOf);
  const speechPower = quantile(byBlock(clear, peakOf).filter((peak) => peak > QUIETEST), 0.85);
  const thresholds = peaks.map((_, block) => {
    const nearby = peakOf(peaks.subarray(Math.max(block - NEARBY_BLOCKS, 0), block + NEARBY_BLOCKS + 1));
    return Math.max(nearby * BELOW_NEARBY, speechPower * BELOW_SPEECH * decibels(-20), QUIETEST * decibels(-10));
  });

  const sounds: Interval[] = [];
  power.forEach((level, frame) => {
    if (level <= (thresholds[Math.floor(frame / BLOCK_FRAMES)] ?? 0)) return;
    const [last, from] = [sounds.at(-1), frame * FRAME_MS];
    if (last && from - last.to < SHORTEST_PAUSE_MS - 2 * FRAME_MS) last.to = from + FRAME_MS;
    else sounds.push({ from, to: from + FRAME_MS });
  });
  const least = Math.max(speechPower * BELOW_SPEECH, QUIETEST);
  const isNear = (one: Interval, other: Interval | undefined): boolean =>
    other !== undefined && Math.max(one.from - other.to, other.from - one.to) < 2 * SHORTEST_PAUSE_MS;
  const isClear = sounds.map(({ from, to }) => peakOf(clear.subarray(from / FRAME_MS, to / FRAME_MS)) > least);
  return {
    sounds: sounds
      // A faint one counts beside a clear one, as the release of a final "t" does.
      .filter((sound, place) => [-1, 0, 1].some((step) => isClear[place + step] && isNear(sound, sounds[place + step])))
      // Averaging has widened each by a frame at either end.
      .map(({ from, to }) => ({ from: from + FRAME_MS, to: to - FRAME_MS }))
      .filter(({ from, to }) => to > from),
    power,
    speechPower,
  };
}
