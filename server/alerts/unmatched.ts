import { summaryOf } from "../../db/queries/overview/turn-figures";
import { extentOf } from "../../db/turns/extent";
import { resolveAfterMs } from "../../lib/alerts/settings";
import { dimensionsOf } from "../../lib/alerts/subject";
import type { TurnFilter } from "../../lib/api/filter";
import { HOUR_MS } from "../../lib/base/duration";
import { conditionLabel, countOf, listOf } from "../../lib/base/wording";
import type { Slo } from "../../lib/slo/slo";
import { isKnownDimension } from "../../lib/turns/dimension-names";
import { isNewPage, type Sources, type Watch } from "./watch";

type Dimensions = NonNullable<TurnFilter["dimensions"]>;

const describe = (dimensions: Dimensions): string =>
  listOf(dimensions.map(([name, values]) => conditionLabel(name, values)));

/** Whether any turn of the window matches. After the first time it reads little, and nothing while it knows of one. */
function watchForMatch({ db }: Sources, dimensions: Dimensions, windowMs: number): (nowMs: number) => Promise<boolean> {
  let [matchedMs, readUntilMs] = [-Infinity, -Infinity];
  return async (nowMs) => {
    if (matchedMs <= nowMs - windowMs) {
      const fromMs = Math.max(nowMs - windowMs, readUntilMs - HOUR_MS);
      matchedMs = (await extentOf(db, { dimensions, fromMs })).lastMs ?? matchedMs;
      readUntilMs = nowMs;
    }
    return matchedMs > nowMs - windowMs;
  };
}

/** A filter that has matched no turn in a whole window, while other turns come, watches nothing. */
export function unlessUnmatched(sources: Sources, filter: Slo["filter"], windowMs: number, watch: Watch): Watch {
  const { db, settings } = sources;
  const dimensions = dimensionsOf(filter);
  if (dimensions.length === 0) return watch;
  const [gone] = dimensions.find(([name]) => !isKnownDimension(name, settings.dimensions)) ?? [];
  const matches = watchForMatch(sources, dimensions, windowMs);
  const alternatives = dimensions
    .flatMap(([name, values]) => (values.length > 1 ? values.map((value): Dimensions => [[name, [value]]]) : []))
    .map((one) => ({ one, matches: watchForMatch(sources, one, windowMs) }));
  let unmatchedSinceMs: number | null = null;

  return async (moment) => {
    const { nowMs } = moment;
    const reading = await watch(moment);
    if (isNewPage(reading, moment)) {
      unmatchedSinceMs = null;
      return reading;
    }
    if (reading.condition !== "no_data" || (gone === undefined && (await matches(nowMs)))) {
      unmatchedSinceMs = null;
      for (const { one, matches } of alternatives)
        if (!(await matches(nowMs)))
          return { fault: `No turn matches ${describe(one)}. Check the spelling.`, ...reading };
      return reading;
    }
    const { turns } = await summaryOf(db, { fromMs: nowMs - HOUR_MS });
    if (turns < settings.alerting.minTurns) return reading;

    const asked = describe(dimensions);
    const advice = gone === undefined ? "Check the spelling." : `The configuration file has no dimension ${gone}.`;
    // Services that start together do not send their first turns at the same moment.
    const hasHeld = nowMs - (unmatchedSinceMs ??= nowMs) >= resolveAfterMs(settings.alerting);
    return {
      ...reading,
      condition: hasHeld || moment.open ? "ticket" : "no_data",
      summary: `Its filter is broken: ${countOf(turns, "turn")} arrived in the last hour, and none matches ${asked}.`,
      figures: [],
      fault: `No turn matches its filter (${asked}), so it monitors nothing. ${advice}`,
      isBroken: true,
      cause: undefined,
      examples: undefined,
    };
  };
}
