import { expect, it } from "vitest";
import { formatStretch, momentOf, timeTicks, wallTimeOf } from "./time";

it.each([
  ["Asia/Kolkata", "2026-12-01T14:02:00", "2026-12-01T08:32:00Z"],
  ["America/New_York", "2026-03-08T01:30:00", "2026-03-08T06:30:00Z"],
  ["America/New_York", "2026-03-08T03:30:00", "2026-03-08T07:30:00Z"],
  ["Pacific/Auckland", "2026-09-27T00:15:00", "2026-09-26T12:15:00Z"],
])("knows when clocks in %s showed %s", (zone, wallTime, utc) => {
  expect(momentOf(wallTime, zone)).toBe(Date.parse(utc));
  expect(wallTimeOf(Date.parse(utc), zone)).toBe(wallTime);
});

it("has no moment for an empty field", () => {
  expect(momentOf("", "UTC")).toBeNaN();
});

it("puts ticks on the round hours of the zone's own clocks", () => {
  const ticks = timeTicks(Date.parse("2026-12-01T16:00:00Z"), Date.parse("2026-12-01T22:00:00Z"), 3, "Asia/Kolkata");
  expect(ticks.map(({ atMs }) => new Date(atMs).toISOString().slice(11, 16))).toEqual(["16:30", "18:30", "20:30"]);
});

it("names both zones of a stretch in which the clocks changed", () => {
  const stretch = formatStretch("2026-11-01T05:30:00Z", "2026-11-01T06:30:00Z", "America/New_York");
  expect(stretch).toMatch(/01:30:00 (EDT|GMT-4) to 01:30:00 (EST|GMT-5)$/);
});
