import { expect, it } from "vitest";
import { JitterBuffer } from "./jitter-buffer";

/** Plays one answer whose frames are late by these amounts, and says how it went. */
function play(buffer, startAt, latenessMs) {
  let arrival = 0;
  const frames = latenessMs.map((ms, n) => buffer.schedule((arrival = Math.max(arrival, startAt + 20 * n + ms))));
  buffer.endRun();
  const gaps = frames.filter((frame, n) => n > 0 && frame.playAt !== frames[n - 1].playAt + 20).length;
  return { delayMs: frames[0].playAt - startAt, underruns: frames.filter((frame) => frame.isUnderrun).length, gaps };
}
const steady = (frames) => Array(frames).fill(0);
const SPIKE = [0, 0, 0, 100, 0, 0, 0, 0, 0, 0];

it("grows after an underrun, so that the same spike passes unheard, and shrinks again on a calm network", () => {
  const buffer = new JitterBuffer();
  expect(play(buffer, 0, SPIKE)).toEqual({ delayMs: 40, underruns: 1, gaps: 1 });
  expect(play(buffer, 1000, SPIKE)).toEqual({ delayMs: expect.closeTo(102, 0), underruns: 0, gaps: 0 });
  play(buffer, 2000, steady(500));
  expect(play(buffer, 20_000, steady(5))).toEqual({ delayMs: 20, underruns: 0, gaps: 0 });
});

it("never waits over 240 ms, however late a frame was", () => {
  const buffer = new JitterBuffer();
  play(buffer, 0, [0, 3000]);
  expect(play(buffer, 10_000, [0]).delayMs).toBe(240);
});

it("says how much a flush dropped", () => {
  const buffer = new JitterBuffer();
  play(buffer, 0, steady(3));
  expect([buffer.flush(55), buffer.flush(56)]).toEqual([45, 0]);
});
