import { expect, it } from "vitest";
import { DEFAULT_SETTINGS } from "../settings";
import { burnWindows } from "./burn-windows";
import { replay } from "./replay";

const MINUTE = 60_000;
const table = (objective, window) =>
  burnWindows({ objective, window }).map(({ longMs, shortMs, burnRate }) => [
    longMs / MINUTE,
    shortMs / MINUTE,
    burnRate,
  ]);

it("gives the SRE workbook's windows for 30 days, and scales them", () => {
  expect(table(0.99, "30d").flat()).toEqual([60, 5, 14.4, 360, 30, 6, 1440, 120, 3, 4320, 360, 1]);
  expect(table(0.99, "7d").flat()).toEqual([14, 1, 14.4, 84, 7, 6, 336, 28, 3, 1008, 84, 1]);
  expect(table(0.99, "1h").flat()).toEqual([5, 1, 14.4, 10, 1, 6, 20, 1, 3, 30, 1, 1]);
});

/** Each stretch is [minutes, turns a minute, bad ones among them]. */
function incidentsOf(objective, ...stretches) {
  const minutes = stretches
    .flatMap(([length, total, bad]) => Array(length).fill({ total, bad }))
    .map((counts, minute) => ({ ...counts, startMs: minute * MINUTE }));
  const range = { fromMs: 0, toMs: minutes.length * MINUTE };
  return replay({ objective, window: "30d" }, minutes, range, DEFAULT_SETTINGS.alerting).map((one) => [
    one.severity,
    one.openedMs / MINUTE,
    one.resolvedMs && one.resolvedMs / MINUTE,
  ]);
}

// prettier-ignore
it.each([
  ["pages on its first minute of data", 0.99, [[1, 10, 10]], [["page", 1, null]]],
  ["waits for ten turns", 0.99, [[5, 3, 3]], [["page", 4, null]]],
  ["lets one slow turn among the first pass", 0.99, [[1, 10, 1], [60, 10, 0]], []],
  ["does not fire exactly on a limit", 0.99, [[600, 100, 1]], []],
  ["pages for a 90% objective", 0.9, [[1, 10, 9]], [["page", 1, null]]],
  ["pages for a 50% objective", 0.5, [[1, 10, 10]], [["page", 1, null]]],
  ["leaves a 50% objective alone while it is met", 0.5, [[600, 10, 4]], []],
  ["never resolves for lack of data", 0.99, [[5, 10, 10], [6000, 0, 0]], [["page", 1, null]]],
  ["takes one good turn for no recovery", 0.99, [[5, 10, 10], [6000, 0, 0], [1, 1, 0], [60, 0, 0]], [["page", 1, null]]],
  ["does not flap near a limit", 0.99, [[10, 1000, 61], [60, 1000, 57], [60, 1000, 64], [60, 1000, 57]], [["page", 1, null]]],
  // The slow minute is under 5.4% of the turns from 19. Later, (1 + k)/(100 + k) is over 6% from k = 6.
  ["pages again for new trouble, and adds no ticket between", 0.99, [[1, 10, 10], [99, 10, 0], [10, 10, 10]], [["page", 1, 24], ["page", 106, null]]],
])("%s", (_name, objective, stretches, expected) => {
  expect(incidentsOf(objective, ...stretches)).toEqual(expected);
});

it("pages once for a canary that a thin service's calls meet now and then", () => {
  // Three turns a minute: four bad minutes, then fourteen good ones, three times over, and then an hour of good ones.
  const minutes = Array.from({ length: 114 }, (_, minute) => ({
    startMs: minute * MINUTE,
    total: 3,
    bad: minute < 54 && minute % 18 < 4 ? 3 : 0,
  }));
  const incidents = replay(
    { objective: 0.99, window: "7d" },
    minutes,
    { fromMs: 0, toMs: 114 * MINUTE },
    DEFAULT_SETTINGS.alerting,
  );
  // The last bad minute ends at 40. Forty good turns take fourteen minutes, and it then waits five more.
  expect(incidents.map(({ openedMs, resolvedMs }) => [openedMs / MINUTE, resolvedMs / MINUTE])).toEqual([[4, 59]]);
});
