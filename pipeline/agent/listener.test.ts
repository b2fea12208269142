import { expect, it } from "vitest";
import { Listener } from "./listener";

/** Each part is [milliseconds, the tone's amplitude]. A frame arrives when its last sample is due. */
function heardIn(parts, hum = 0, pauses = []) {
  const samples = parts.flatMap(([ms, amplitude]) => Array(ms * 16).fill(amplitude));
  const audio = Int16Array.from(samples, (amplitude, n) => amplitude * Math.sin(n / 5) + hum * Math.sin(n / 2));
  const events = [];
  let now;
  const listener = new Listener(300, {
    started: (at) => events.push(["started", at]),
    speaking() {},
    paused: ({ at, positionMs, pausesMs }) => {
      events.push(["paused", at, Math.round(positionMs), now]);
      pauses.push(pausesMs);
    },
    finished: () => events.push(["finished", now]),
  });
  for (now = 20; now * 16 <= audio.length; now += 20) listener.hear(audio.subarray((now - 20) * 16, now * 16), now);
  return events;
}

const SPEECH = [
  [205, 0],
  [608, 6000],
  [600, 0],
];

it.each([0, 600])("dates the speech by its samples, not by when it noticed, over a hum of %i", (hum) => {
  expect(heardIn(SPEECH, hum)).toEqual([
    ["started", 220],
    ["paused", 820, 813, 940],
    ["finished", 1120],
  ]);
});

it("keeps one utterance across a pause that is shorter than the endpointing wait", () => {
  const parts = [...SPEECH.slice(0, 2), [287, 0], [100, 6000], [400, 0]];
  expect(heardIn(parts).map(([name, at]) => `${name} ${at}`)).toEqual([
    "started 220",
    "paused 820",
    "paused 1200",
    "finished 1500",
  ]);
});

it("measures each utterance's pauses, even those too short to be announced", () => {
  const word = [200, 6000];
  const pauses = [];
  heardIn([[200, 0], word, [100, 0], word, [240, 0], word, [400, 0], word, [400, 0]], 0, pauses);
  expect(pauses).toEqual([[100], [100, 240], []]);
});

it("ignores a click, and comes to take a steady noise for the room", () => {
  expect(
    heardIn([
      [200, 0],
      [10, 9000],
      [500, 0],
    ]),
  ).toEqual([]);
  const [, , finished] = heardIn([
    [200, 0],
    [6000, 3000],
  ]);
  expect(finished).toEqual(["finished", 3300]);
});

it("ends an utterance that never pauses, after 30 s", () => {
  const babble = Array(160).fill([
    [40, 0],
    [160, 6000],
  ]);
  expect(heardIn(babble.flat()).find(([name]) => name === "finished")).toEqual(["finished", 30_040]);
});
