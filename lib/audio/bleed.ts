// One side is often heard faintly on the other's channel: as a line's echo, or through a speakerphone.
import { FRAME_MS, type Envelope } from "./envelope";
import { decibels, quantile } from "./samples";

const DELAYS_MS = { least: -50, most: 600 };
const MOST_FRAMES_COMPARED = 3000;
const FEWEST_FRAMES = 60;
const LEAST_CORRELATION = 0.3;
/** The delay is known only to a frame or two. */
const SLACK_FRAMES = 2;
/** For each frame, as in a room whose echo dies away in 0.4 s. */
const DECAY = decibels(-0.75);
const FAINTEST = 1e-12;

/** The frames in which the other side speaks. */
function framesOfSpeech({ power }: Envelope): number[] {
  const least = quantile(power, 0.99) * decibels(-20);
  const frames: number[] = [];
  power.forEach((level, frame) => level > least && frames.push(frame));
  const step = Math.ceil(frames.length / MOST_FRAMES_COMPARED);
  return frames.filter((_, place) => place % step === 0);
}

/** Those of them in which this channel, so much later, is too quiet to be speaking too. */
const framesOfBleed = (own: Envelope, other: Envelope, frames: number[], delay: number): number[] =>
  frames.filter((frame) => (own.power[frame + delay] ?? Infinity) < (other.power[frame] ?? 0) / 2);

function correlationAt(own: Envelope, other: Envelope, frames: number[], delay: number): number {
  const shared = framesOfBleed(own, other, frames, delay);
  if (shared.length < FEWEST_FRAMES) return 0;
  let [x, y, xx, yy, xy] = [0, 0, 0, 0, 0];
  for (const frame of shared) {
    const a = Math.log((own.power[frame + delay] ?? 0) + FAINTEST);
    const b = Math.log((other.power[frame] ?? 0) + FAINTEST);
    x += a;
    y += b;
    xx += a * a;
    yy += b * b;
    xy += a * b;
  }
  const count = shared.length;
  return (count * xy - x * y) / Math.sqrt((count * xx - x * x) * (count * yy - y * y) + FAINTEST) || 0;
}

/** For each band and frame, the most power that the other channel can have put there. Null if there is no bleed. */
export function bleedInto(own: Envelope, other: Envelope): Float32Array[] | null {
  const frames = framesOfSpeech(other);
  let [delay, best] = [0, LEAST_CORRELATION];
  for (let tried = DELAYS_MS.least / FRAME_MS; tried <= DELAYS_MS.most / FRAME_MS; tried++) {
    const correlation = correlationAt(own, other, frames, tried);
    if (correlation > best) [delay, best] = [tried, correlation];
  }
  if (best === LEAST_CORRELATION) return null;

  const shared = framesOfBleed(own, other, frames, delay);
  return other.bands.map(({ power: source }, band) => {
    // Where the source is faint in this band, the ratio is only of the noise.
    const loud = quantile(
      shared.map((frame) => source[frame] ?? 0),
      0.5,
    );
    const ratios = shared
      .filter((frame) => (source[frame] ?? 0) >= loud)
      .map((frame) => (own.bands[band]?.power[frame + delay] ?? 0) / ((source[frame] ?? 0) + FAINTEST));
    const [usual, high] = [quantile(ratios, 0.5), quantile(ratios, 0.9)];
    const gain = Math.min(Math.max(2 * high, 2.5 * usual), 10 * usual);
    let ringing = 0;
    return source.map((_, frame) => {
      ringing = Math.max(ringing * DECAY, source[frame - delay + SLACK_FRAMES] ?? 0);
      return gain * Math.max(ringing, source[frame - delay] ?? 0, source[frame - delay - SLACK_FRAMES] ?? 0);
    });
  });
}
