import { expect, it } from "vitest";
import { joined } from "./pcm";
import { Resampler } from "./resample";

const sine = (hz, rate, length, peak = 10_000) =>
  Int16Array.from({ length }, (_, n) => Math.round(peak * Math.sin((2 * Math.PI * hz * n) / rate)));

function resample(input, rate, chunkLength = input.length) {
  const resampler = new Resampler(rate);
  const parts = [];
  for (let at = 0; at < input.length; at += chunkLength) parts.push(resampler.push(input.slice(at, at + chunkLength)));
  return joined([...parts, resampler.flush()]);
}

// A tone that starts and stops abruptly rings at both ends.
const middle = (samples) => [...samples.slice(200, -200)];
const peakOf = (samples) => Math.max(...middle(samples).map(Math.abs));

it.each([8000, 16_000, 22_050, 24_000, 44_100, 48_000])("keeps a tone's pitch, phase and length from %i Hz", (rate) => {
  const output = resample(sine(1000, rate, rate / 2), rate);
  expect(output).toHaveLength(8000);
  expect(peakOf(sine(1000, 16_000, 8000).map((want, n) => want - output[n]))).toBeLessThanOrEqual(3);
});

it("keeps the top of the voice band", () => {
  expect(peakOf(resample(sine(6100, 24_000, 6000), 24_000))).toBeGreaterThan(9900);
});

it.each([
  [8100, 22_050],
  [10_000, 24_000],
  [15_000, 48_000],
])("takes 60 dB off %i Hz at %i Hz, which would alias", (hz, rate) => {
  expect(peakOf(resample(sine(hz, rate, 6000), rate))).toBeLessThan(10);
});

it.each([1, 7, 441])("gives the same audio from chunks of %i samples", (chunkLength) => {
  const input = sine(440, 22_050, 2000);
  expect(resample(input, 22_050, chunkLength)).toEqual(resample(input, 22_050));
});

it("clips an overshoot, and does not wrap round", () => {
  expect(Math.min(...resample(new Int16Array(600).fill(32_767), 24_000))).toBeGreaterThan(16_000);
});
