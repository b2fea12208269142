// Where a channel makes a sound of its own. A voice detector's edges are off by 100 ms, so they are placed by energy.
import { groupNear, type Interval } from "../base/intervals";
import { SHORTEST_PAUSE_MS } from "../turns/timeline";
import { levelsOver, type Levels } from "./background";
import { BLOCK_FRAMES, byBlock, FRAME_MS, peakOf, type Envelope } from "./envelope";
import { decibels, quantile } from "./samples";

const FAINT = { least: 2, cap: 0.7, reachFrames: 30, mostFrames: 44 };
/** A phone line leaves little of an "s", and an echo has little that is so high. */
const BAND_WEIGHTS = [0, 0, -7].map(decibels);
const PAUSE_FRAMES = SHORTEST_PAUSE_MS / FRAME_MS - 2;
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

/** For a band and frame, the power that the background and the bleed can have. */
type Mask = (band: number, frame: number, level: keyof Levels) => number;

function ownPower({ bands, power }: Envelope, mask: Mask, least: keyof Levels): Float32Array {
  const own = new Float32Array(power.length);
  bands.forEach((band, place) => {
    for (let frame = 0; frame < own.length; frame++) {
      const level = band.power[frame] ?? 0;
      if (level > mask(place, frame, least)) own[frame] = (own[frame] ?? 0) + level;
    }
  });
  return own;
}

/**
 * The last frame, going from `edge` by `step`, of a consonant or a fading vowel. No one frame of it stands out of the
 * noise, but many together do. `excessAt` is above 0 where a frame is more likely sound than not.
 */
function faintEdge(edge: number, step: number, excessAt: (frame: number) => number): number {
  let [total, most, last] = [0, FAINT.least, edge];
  for (
    let frame = edge + step;
    Math.abs(frame - last) <= FAINT.reachFrames && Math.abs(frame - edge) <= FAINT.mostFrames;
    frame += step
  ) {
    total = Math.max(total + Math.min(excessAt(frame), FAINT.cap), last === edge ? 0 : most - FAINT.least);
    if (total > most) [most, last] = [total, frame];
  }
  // What goes on for longer than any consonant is a change in the noise, as a codec makes.
  return Math.abs(last - edge) < FAINT.mostFrames ? last : edge;
}

export function findSounds(envelope: Envelope, bleed: Float32Array[] | null): Sounds {
  const { bands } = envelope;
  const levels = bands.map((band, place) => levelsOver(band, bleed?.[place]));
  const mask: Mask = (band, frame, level) =>
    (levels[band]?.[level][Math.floor(frame / BLOCK_FRAMES)] ?? 0) + (bleed?.[band]?.[frame] ?? 0);
  const [power, clear] = [ownPower(envelope, mask, "audible"), ownPower(envelope, mask, "clear")];
  const peaks = byBlock(power, peakOf);
  const speechPower = quantile(
    byBlock(clear, peakOf).filter((peak) => peak > QUIETEST),
    0.85,
  );
  const thresholds = peaks.map((_, block) => {
    const nearby = peakOf(peaks.subarray(Math.max(block - NEARBY_BLOCKS, 0), block + NEARBY_BLOCKS + 1));
    return Math.max(nearby * BELOW_NEARBY, speechPower * BELOW_SPEECH * decibels(-20), QUIETEST * decibels(-10));
  });
  const thresholdAt = (frame: number): number => thresholds[Math.floor(frame / BLOCK_FRAMES)] ?? Infinity;

  const frames: Interval[] = [];
  power.forEach((level, frame) => {
    if (level <= thresholdAt(frame)) return;
    const last = frames.at(-1);
    if (last && frame - last.to < PAUSE_FRAMES) last.to = frame + 1;
    else frames.push({ from: frame, to: frame + 1 });
  });
  const least = Math.max(speechPower * BELOW_SPEECH, QUIETEST);
  const isNear = (one: Interval, other: Interval | undefined): boolean =>
    other !== undefined && FRAME_MS * Math.max(one.from - other.to, other.from - one.to) < 2 * SHORTEST_PAUSE_MS;
  const isClear = frames.map(({ from, to }) => peakOf(clear.subarray(from, to)) > least);
  const edgesFrom = (edge: number, step: number): number[] =>
    bands.map(({ power }, band) =>
      faintEdge(
        edge,
        step,
        (frame) =>
          (power[frame] ?? 0) / Math.max(mask(band, frame, "faint"), thresholdAt(frame) * (BAND_WEIGHTS[band] ?? 1)) -
          1,
      ),
    );
  const widened = frames
    // A faint one counts beside a clear one, as the release of a final "t" does.
    .filter((sound, place) => [-1, 0, 1].some((step) => isClear[place + step] && isNear(sound, frames[place + step])))
    .map(({ from, to }) => ({ from: Math.min(...edgesFrom(from, -1)), to: Math.max(...edgesFrom(to - 1, 1)) + 1 }));
  const sounds = groupNear(
    widened.sort((a, b) => a.from - b.from),
    PAUSE_FRAMES,
  )
    // Averaging has widened each by a frame at either end.
    .map(({ from, to }) => ({ from: (from + 1) * FRAME_MS, to: (to - 1) * FRAME_MS }))
    .filter(({ from, to }) => to > from);
  return { sounds, power, speechPower };
}
