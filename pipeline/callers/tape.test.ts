import { expect, it } from "vitest";
import { Tape } from "./tape";

/** The time of a sample at 16 kHz. */
const at = (sample: number) => sample / 16;

it("keeps the louder sample where clips fall on each other, and loops the background only between them", () => {
  const { caller } = new Tape(0);
  caller.add(Int16Array.of(-70, 20, 0), at(3));
  caller.add(Int16Array.of(50, 50, 50), at(2));
  caller.fillSilence(Int16Array.of(1, 2), at(9));
  expect([...caller.render()]).toEqual([1, 2, 50, -70, 50, 0, 1, 2, 1]);
});

it("takes back what was cut, also in the middle of a clip", () => {
  const { agent } = new Tape(0);
  for (const from of [0, 3, 6]) agent.add(Int16Array.of(7, 8, 9), at(from));
  agent.cut(at(4));
  agent.add(Int16Array.of(7, 8, 9), at(5));
  expect([...agent.render()]).toEqual([7, 8, 9, 7, 0, 7, 8, 9]);
});

it("shares equal sounds between tapes, also once sent to another thread, and tells apart those that differ by a sample", () => {
  const frame = (odd: number) => Int16Array.from({ length: 320 }, (_, index) => (index === odd ? 1 : 0));
  const scripts = [0, 1].map(() => {
    const { agent } = new Tape(0);
    for (let odd = 0; odd < 320; odd++) agent.add(frame(odd), at(320 * odd));
    return agent.script();
  });
  const buffers = structuredClone(scripts).flatMap(({ sounds }) => sounds.map(({ buffer }) => buffer));
  expect(new Set(buffers).size).toBe(320);
});
