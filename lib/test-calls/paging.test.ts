import { expect, it } from "vitest";
import { judgeBurn } from "../alerts/burn";
import { burnWindows } from "../alerts/burn-windows";
import { outageScopes } from "../alerts/subject";
import { Tally } from "../alerts/tally";
import { DAY_MS, MINUTE_MS } from "../base/duration";
import { DEFAULT_SETTINGS } from "../settings";
import { sloSchema } from "../slo/slo";

const slo = (name, filter) =>
  sloSchema.parse({ name, filter, indicator: { type: "latency", thresholdMs: 2000 }, objective: 0.99 });

/** After a healthy day of calls with two turns each. */
function failedCallsUntilPage(everyMinutes: number, badTurns: number): number | undefined {
  const question = { objective: 0.99, windows: burnWindows(slo("line", {})), open: null, pageEndedMs: null };
  const minutes = [];
  for (let startMs = 0, failed = 0; failed < 100; startMs += everyMinutes * MINUTE_MS) {
    const isBad = startMs >= DAY_MS;
    minutes.push({ startMs, total: isBad ? badTurns : 2, bad: isBad ? badTurns : 0 });
    if (!isBad) continue;
    failed++;
    const { minTurns } = DEFAULT_SETTINGS.alerting;
    if (judgeBurn(new Tally(minutes), { ...question, minTurns, nowMs: startMs + 45_000 }).condition === "page")
      return failed;
  }
}

// The table in docs/reference/test-calls.md#probes.
it.each([
  { every: 1, dead: 16, slow: 9 },
  { every: 5, dead: 5, slow: 3 },
  { every: 15, dead: 5, slow: 3 },
])("pages for a probe every $every minutes", ({ every, dead, slow }) => {
  expect([failedCallsUntilPage(every, 1), failedCallsUntilPage(every, 2)]).toEqual([dead, slow]);
});

it("leaves a service's outages to the SLO on its customers", () => {
  const slos = [slo("line", { service: "a", testCall: "true" }), slo("customers", { service: "a" })];
  expect([...outageScopes(slos).keys()]).toEqual(["customers"]);
});
