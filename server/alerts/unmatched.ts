import { summaryOf } from "../../db/turn-figures";
import { extentOf } from "../../db/turn-extent";
import { resolveAfterMs } from "../../lib/alerts/settings";
import { dimensionsOf } from "../../lib/alerts/subject";
import { durationMs, HOUR_MS } from "../../lib/duration";
import type { Slo } from "../../lib/slo/slo";
import { conditionLabel, countOf, listOf } from "../../lib/wording";
import type { Sources, Watch } from "./watch";

/** An SLO whose filter has matched no turn in its whole window, while other turns come, watches nothing. */
export function unlessUnmatched({ db, settings }: Sources, slo: Slo, watch: Watch): Watch {
  const dimensions = dimensionsOf(slo.filter);
  const windowMs = durationMs(slo.window);
  let [matchedMs, readUntilMs] = [-Infinity, -Infinity];
  let unmatchedSinceMs: number | null = null;
  return async (moment) => {
    const { nowMs } = moment;
    const reading = await watch(moment);
    if (reading.condition !== "no_data") [matchedMs, unmatchedSinceMs] = [nowMs, null];
    if (dimensions.length === 0 || matchedMs > nowMs - windowMs) return reading;

    const fromMs = Math.max(nowMs - windowMs, readUntilMs - HOUR_MS);
    matchedMs = (await extentOf(db, { dimensions, fromMs })).lastMs ?? matchedMs;
    readUntilMs = nowMs;
    if (matchedMs > nowMs - windowMs) return reading;
    const { turns } = await summaryOf(db, { fromMs: nowMs - HOUR_MS });
    if (turns < settings.alerting.minTurns) return reading;

    const asked = listOf(dimensions.map(([name, values]) => conditionLabel(name, values)));
    const fault = `No turn matches its filter (${asked}), so it watches nothing. Check the spelling.`;
    // Services that start together do not send their first turns at the same moment.
    const hasHeld = nowMs - (unmatchedSinceMs ??= nowMs) >= resolveAfterMs(settings.alerting);
    const summary = `It is broken: ${countOf(turns, "turn")} came in the last hour, and none matches ${asked}.`;
    return {
      ...reading,
      condition: hasHeld || moment.open ? "ticket" : "no_data",
      summary,
      figures: [],
      fault,
      cause: undefined,
      examples: undefined,
    };
  };
}
