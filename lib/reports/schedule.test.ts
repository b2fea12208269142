import { expect, it } from "vitest";
import { owedPeriods } from "./schedule";

const weekly = { every: "week", timeZone: "Europe/London", hour: 9 };
const daily = { ...weekly, every: "day" };
const iso = (ms) => new Date(ms).toISOString().slice(0, 16);

/** Looks at the clock at each of these times, and gives what was sent when. */
function play(timing, times, queued = []) {
  return times.flatMap((ms) =>
    owedPeriods(timing, queued, ms).map(({ lastDay, fromMs, toMs }) => {
      queued.push(lastDay);
      return { lastDay, at: iso(ms), hours: (toMs - fromMs) / 3_600_000 };
    }),
  );
}

it.each([
  ["a week before its hour", weekly, "2026-12-07T08:59Z", ["2026-11-16T00:00", "2026-11-23T00:00", "2026-11-30T00:00"]],
  ["a week at its hour", weekly, "2026-12-07T09:00Z", ["2026-11-23T00:00", "2026-11-30T00:00", "2026-12-07T00:00"]],
  ["a week on a Sunday", weekly, "2026-12-13T23:00Z", ["2026-11-23T00:00", "2026-11-30T00:00", "2026-12-07T00:00"]],
  ["a week of 169 hours", weekly, "2026-10-26T09:00Z", ["2026-10-11T23:00", "2026-10-18T23:00", "2026-10-26T00:00"]],
  ["a week after it", weekly, "2026-11-02T09:00Z", ["2026-10-18T23:00", "2026-10-26T00:00", "2026-11-02T00:00"]],
  [
    "Fridays",
    { ...weekly, weekday: "friday" },
    "2026-12-07T09:00Z",
    ["2026-11-20T00:00", "2026-11-27T00:00", "2026-12-04T00:00"],
  ],
  [
    "a day in India",
    { ...daily, timeZone: "Asia/Kolkata" },
    "2027-01-01T03:30Z",
    ["2026-12-29T18:30", "2026-12-30T18:30", "2026-12-31T18:30"],
  ],
])("starts with only the latest period: %s", (_name, timing, now, bounds) => {
  const periods = owedPeriods(timing, [], Date.parse(now));
  expect(periods.map(({ baselineFromMs, fromMs, toMs }) => [baselineFromMs, fromMs, toMs].map(iso))).toEqual([bounds]);
});

it.each([
  ["a skipped hour", "Europe/London", 1, "2026-03-27", ["2026-03-29T01:00", 24], ["2026-03-30T00:00", 23]],
  ["a repeated hour", "Europe/London", 1, "2026-10-23", ["2026-10-25T00:00", 24], ["2026-10-26T01:00", 25]],
  ["a skipped midnight", "America/Havana", 0, "2026-03-06", ["2026-03-08T05:15", 24], ["2026-03-09T04:15", 23]],
  ["a repeated midnight", "America/Havana", 0, "2026-10-30", ["2026-11-01T04:15", 24], ["2026-11-02T05:15", 25]],
])("sends each day once through %s", (_name, timeZone, hour, sentDay, ...expected) => {
  const startMs = Date.parse(`${sentDay}T12:00Z`) + 86_400_000;
  const quarters = Array.from({ length: 2 * 96 }, (_, quarter) => startMs + quarter * 900_000);
  const sent = play({ every: "day", timeZone, hour }, quarters, [sentDay]);
  expect(sent.map(({ at, hours }) => [at, hours])).toEqual(expected);
});

it.each([
  ["catches up after a stop", ["12-02T10:00", "12-05T08:00", "12-05T09:00"], ["12-01", "12-02", "12-03", "12-04"]],
  [
    "catches up seven at most",
    ["11-02T10:00", "12-08T10:00"],
    ["11-01", "12-01", "12-02", "12-03", "12-04", "12-05", "12-06", "12-07"],
  ],
  [
    "repeats nothing when the clock is set back",
    ["12-02T10:00", "12-03T10:00", "12-02T10:00", "11-20T10:00", "12-03T10:00"],
    ["12-01", "12-02"],
  ],
])("%s", (_name, times, days) => {
  const sent = play(
    daily,
    times.map((time) => Date.parse(`2026-${time}Z`)),
  );
  expect(sent.map(({ lastDay }) => lastDay.slice(5))).toEqual(days);
});

it("goes on after a clock that ran ahead is put right", () => {
  expect(play(daily, [Date.parse("2026-12-03T10:00Z")], ["2026-12-01", "2031-05-05"])).toMatchObject([
    { lastDay: "2026-12-02" },
  ]);
});
