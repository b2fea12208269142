import { expect, it } from "vitest";
import { isTimeZone, momentOf, wallTimeOf } from "./time";

it.each([
  ["Asia/Kolkata", "2026-12-01T14:02:00", "2026-12-01T08:32:00Z"],
  ["America/New_York", "2026-03-08T01:30:00", "2026-03-08T06:30:00Z"],
  ["America/New_York", "2026-03-08T03:30:00", "2026-03-08T07:30:00Z"],
  ["Pacific/Auckland", "2026-09-27T00:15:00", "2026-09-26T12:15:00Z"],
])("knows when clocks in %s showed %s", (zone, wallTime, utc) => {
  expect(momentOf(wallTime, zone)).toBe(Date.parse(utc));
  expect(wallTimeOf(Date.parse(utc), zone)).toBe(wallTime);
});

it("has no moment for an empty field, and no zone for a made-up name", () => {
  expect([momentOf("", "UTC"), isTimeZone("Mars/Olympus"), isTimeZone("UTC")]).toEqual([NaN, false, true]);
});
