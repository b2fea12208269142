// WebRTC's detector takes any loud sound for speech. Speech also has a pitch, and never holds it still.
import FFT from "fft.js";
import type { Interval } from "../turns/timeline";
import { SAMPLE_RATE, SAMPLES_PER_MS } from "./samples";

const PITCH = { windowSamples: 200, stepMs: 10, shortestLag: 18, longestLag: 125, leastCorrelation: 0.6, steps: 3 };

/** The strongest likeness of a window to the same a pitch period later. */
function periodicityAt(samples: Int16Array, from: number): number {
  const size = PITCH.windowSamples;
  const sumFrom = (start: number): number =>
    (samples[start] ?? 0) + (samples[start + 1] ?? 0) + (samples[start + 2] ?? 0) + (samples[start + 3] ?? 0);
  // This keeps what lies around 750 Hz, where a vowel is strong, above hum and below most hiss.
  const signal = Float32Array.from(
    { length: size + PITCH.longestLag },
    (_, index) => sumFrom(from + index + 4) - sumFrom(from + index),
  );
  let [best, own] = [0, 0];
  for (let index = 0; index < size; index++) own += (signal[index] ?? 0) ** 2;
  for (let lag = PITCH.shortestLag; lag <= PITCH.longestLag; lag++) {
    let [both, later] = [0, 0];
    for (let index = 0; index < size; index++) {
      const shifted = signal[index + lag] ?? 0;
      both += (signal[index] ?? 0) * shifted;
      later += shifted * shifted;
    }
    best = Math.max(best, both / Math.sqrt(own * later + 1));
  }
  return best;
}

/** Whether a vowel is in it: a cough, a click or a rush of noise has none. `isAudible` says where to listen. */
export function hasPitch(samples: Int16Array, { from, to }: Interval, isAudible: (ms: number) => boolean): boolean {
  let inARow = 0;
  for (let ms = from; ms < to && inARow < PITCH.steps; ms += PITCH.stepMs) {
    const isPitched = isAudible(ms + 15) && periodicityAt(samples, ms * SAMPLES_PER_MS) > PITCH.leastCorrelation;
    inARow = isPitched ? inARow + 1 : 0;
  }
  return inARow === PITCH.steps;
}

const SIZE = 512;
export const SPECTRUM_STEP_MS = 25;
const SPECTRUM_MS = SIZE / SAMPLES_PER_MS;
/** A voice has glided on by then, and a note is still sounding. */
const STEPS_APART = 3;
const [LOWEST_BIN, HIGHEST_BIN] = [200, 3400].map((hz) => Math.round((hz * SIZE) / SAMPLE_RATE)) as [number, number];

const fft = new FFT(SIZE);
const hann = Float64Array.from({ length: SIZE }, (_, index) => Math.sin((Math.PI * index) / SIZE) ** 2);
const [windowed, transformed] = [new Float64Array(SIZE), new Float64Array(2 * SIZE)];

function spectrumAt(samples: Int16Array, ms: number): Float64Array {
  for (let index = 0; index < SIZE; index++)
    windowed[index] = (samples[ms * SAMPLES_PER_MS + index] ?? 0) * (hann[index] ?? 0);
  fft.realTransform(transformed, windowed);
  const magnitudes = new Float64Array(HIGHEST_BIN - LOWEST_BIN);
  for (let bin = LOWEST_BIN; bin < HIGHEST_BIN; bin++)
    magnitudes[bin - LOWEST_BIN] = Math.sqrt((transformed[2 * bin] ?? 0) ** 2 + (transformed[2 * bin + 1] ?? 0) ** 2);
  return magnitudes;
}

/** How far each bin stands above its neighbours. Higher ones weigh more, since a glide in pitch moves them more. */
const peaksIn = (spectrum: Float64Array): Float64Array =>
  spectrum.map((magnitude, bin) => {
    const around = ((spectrum[bin - 2] ?? magnitude) + (spectrum[bin + 2] ?? magnitude)) / 2;
    return Math.max(magnitude - around, 0) * (LOWEST_BIN + bin);
  });

function likeness(a: Float64Array, b: Float64Array): number {
  let [both, ofA, ofB] = [0, 0, 0];
  for (let bin = 0; bin < a.length; bin++) {
    both += (a[bin] ?? 0) * (b[bin] ?? 0);
    ofA += (a[bin] ?? 0) ** 2;
    ofB += (b[bin] ?? 0) ** 2;
  }
  return both / Math.sqrt(ofA * ofB + 1);
}

/** For each step, from 0 to 1: how far the same frequencies are still sounding a moment later. */
export function steadinessOver(samples: Int16Array, { from, to }: Interval): number[] {
  const [recent, steadiness]: [Float64Array[], number[]] = [[], []];
  for (let ms = from; ms + SPECTRUM_MS <= to; ms += SPECTRUM_STEP_MS) {
    const peaks = peaksIn(spectrumAt(samples, ms));
    const earlier = recent.push(peaks) > STEPS_APART ? recent.shift() : undefined;
    if (earlier) steadiness.push(likeness(earlier, peaks));
  }
  return steadiness;
}

const BEEP = { peaks: 2, bins: 3, share: 0.97, lowestHz: 330 };

/** One or two pure frequencies, that are too high for a hummed "mm". */
function isPureAt(samples: Int16Array, ms: number): boolean {
  const power = spectrumAt(samples, Math.round(ms)).map((magnitude) => magnitude ** 2);
  const total = (): number => power.reduce((sum, part) => sum + part, 0);
  const [whole, loudest] = [total(), power.indexOf(Math.max(...power))];
  if (((LOWEST_BIN + loudest) * SAMPLE_RATE) / SIZE < BEEP.lowestHz) return false;
  for (let peak = 0; peak < BEEP.peaks; peak++) {
    const bin = power.indexOf(Math.max(...power));
    power.fill(0, Math.max(bin - BEEP.bins, 0), bin + BEEP.bins + 1);
  }
  return total() < (1 - BEEP.share) * whole;
}

/** As of a key. A high voice can be as pure for a moment, but not throughout. */
export const isBeep = (samples: Int16Array, { from, to }: Interval): boolean =>
  [0.1, 0.3, 0.5, 0.7, 0.9].every((share) => isPureAt(samples, from + share * (to - from - SPECTRUM_MS)));
