import { expect, it } from "vitest";
import { Framer, levelOf } from "./pcm";

it.each([
  { name: "whole frames", lengths: [320, 640, 320] },
  { name: "pieces shorter than a frame", lengths: [100, 0, 100, 100, 100] },
  { name: "a whole frame after a part", lengths: [1, 320, 320] },
  { name: "a piece that just fills a frame", lengths: [319, 1, 1000] },
])("frames $name in order, and pads the last", ({ lengths }) => {
  const framer = new Framer();
  let count = 0;
  const frames = lengths.flatMap((length) => framer.push(Int16Array.from({ length }, () => ++count)));
  frames.push(...framer.flush());
  expect(frames.map(({ length }) => length)).toEqual(Array(Math.ceil(count / 320)).fill(320));
  const samples = frames.flatMap((frame) => [...frame]);
  expect(samples).toEqual(samples.map((_, index) => (index < count ? index + 1 : 0)));
});

it("gives the exact level up to the ceiling, and stops measuring above it", () => {
  const samples = Int16Array.of(600, 0, 0, 0);
  expect([levelOf(samples), levelOf(samples, 300), levelOf(samples, 250)]).toEqual([300, 300, Infinity]);
});
