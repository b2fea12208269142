import { judgeBurn, RECOVERY, type BurnVerdict } from "../../lib/alerts/burn";
import { burnRateOf, burnWindows, lookBackMs } from "../../lib/alerts/burn-windows";
import { dimensionsOf } from "../../lib/alerts/subject";
import { isBreach } from "../../lib/alerts/transition";
import { burnFigures, burnSummary, recoverySummary } from "../../lib/alerts/wording";
import { durationMs, MINUTE_MS } from "../../lib/base/duration";
import type { Slo } from "../../lib/slo/slo";
import { explaining } from "./explain";
import { MinuteCounts } from "./minute-counts";
import { onEveryClock } from "./other-clocks";
import { Arrivals, readOutage } from "./outage";
import { unlessUnmatched } from "./unmatched";
import { isNewPage, type Reading, type Sources, type Watch } from "./watch";

const LATEST_MS = MINUTE_MS / 2;

export function burnReading(sources: Sources, slo: Slo, { condition, burn }: BurnVerdict, nowMs: number): Reading {
  const trouble = { indicator: slo.indicator, dimensions: dimensionsOf(slo.filter), nowMs };
  return {
    condition,
    summary: burnSummary(slo, condition, burn),
    figures: burnFigures(slo, burn),
    ...explaining(sources, { ...trouble, windowMs: burn.shortMs }),
  };
}

export const sloWatch = (sources: Sources, slo: Slo): Watch =>
  unlessUnmatched(
    sources,
    slo.filter,
    durationMs(slo.window),
    onEveryClock(sources, slo.filter, lookBackMs(slo), (filter) => burnWatch(sources, { ...slo, filter })),
  );

function burnWatch(sources: Sources, slo: Slo): Watch {
  const counts = new MinuteCounts(sources.db, slo.indicator, dimensionsOf(slo.filter), lookBackMs(slo));
  const fixed = { objective: slo.objective, windows: burnWindows(slo), minTurns: sources.settings.alerting.minTurns };
  const arrivals = new Arrivals();
  return async (moment) => {
    const { nowMs, open, pageEndedMs } = moment;
    const tally = await counts.tally(await moment.marks(), nowMs);
    const verdict = judgeBurn(tally, { ...fixed, nowMs, open: open?.incident.severity ?? null, pageEndedMs });
    const latest = tally.lastAtLeast(RECOVERY * fixed.minTurns, LATEST_MS, nowMs);
    // Among so few, one stray turn is over most objectives.
    const isGood = latest.total > 1 && (burnRateOf({ ...latest, bad: latest.bad - 1 }, slo.objective) ?? 0) <= 1;
    const burning = {
      ...burnReading(sources, slo, verdict, nowMs),
      ...(isGood && { recovery: recoverySummary(latest) }),
    };
    if (isNewPage(burning, moment)) return burning;

    const outage = await readOutage(sources, moment, arrivals);
    if (outage && (isBreach(outage.condition) || !isBreach(verdict.condition))) return outage;
    // An indicator that few turns report has nothing to say on whether answers are back.
    if (verdict.condition === "no_data" && open && open.silentService !== null && moment.outageScope)
      return { ...burning, condition: "well", summary: "Callers are being answered again." };
    return burning;
  };
}
