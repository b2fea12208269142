import { setImmediate } from "node:timers/promises";
import { expect, it } from "vitest";
import { PollPace } from "./poll-pace";

function paced() {
  const clock = { ms: 0 };
  const pace = new PollPace(() => clock.ms);
  return { clock, pace, take: (route, ms) => pace.timed(route, async () => (clock.ms += ms)) };
}

it("rests for all of a screen's slow routes together, up to 10 s, and forgets those of a screen that was left", async () => {
  const { clock, pace, take } = paced();
  await take("status", 80);
  expect(pace.restMs).toBe(0);
  await take("overview", 400);
  await take("series", 300);
  expect(pace.restMs).toBe(4000);
  await take("series", 4000);
  expect(pace.restMs).toBe(10_000);
  clock.ms += 20_000;
  await take("series", 200);
  expect(pace.restMs).toBe(800);
});

it.each([
  [100, ["first", "second"]],
  [900, ["first"]],
])("after a reply in %i ms, starts %j while the first refresh is under way", async (tookMs, atOnce) => {
  const { pace, take } = paced();
  await take("overview", tookMs);
  const started = [];
  let fail;
  const first = pace.inTurn(() => new Promise((_, reject) => (started.push("first"), (fail = reject))));
  const second = pace.inTurn(async () => started.push("second"));
  await setImmediate();
  expect(started).toEqual(atOnce);
  fail(new Error("down"));
  await expect(first).rejects.toThrow("down");
  await second;
  expect(started).toEqual(["first", "second"]);
});
