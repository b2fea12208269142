import { expect, it } from "vitest";
import { PollPace } from "./poll-pace";

it("rests for all of a screen's slow routes together, up to 10 s, and forgets those of a screen that was left", () => {
  const pace = new PollPace();
  pace.note("status", 0, 80);
  expect(pace.restMs(80)).toBe(0);
  pace.note("overview", 0, 400);
  pace.note("series", 0, 300);
  expect(pace.restMs(400)).toBe(2500);
  pace.note("series", 15_000, 19_000);
  expect(pace.restMs(19_000)).toBe(10_000);
  pace.note("series", 30_000, 30_200);
  expect(pace.restMs(30_200)).toBe(500);
});
