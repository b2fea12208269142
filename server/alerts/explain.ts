import { exampleTurns } from "../../db/queries/slo/bad-turns";
import { indicatorSql } from "../../db/queries/slo/counts";
import { servicesIn } from "../../db/turns/filter";
import { findingOf } from "../../lib/alerts/cause";
import { dashboardPath } from "../../lib/alerts/wording";
import type { TurnFilter } from "../../lib/api/filter";
import { MINUTE_MS } from "../../lib/base/duration";
import { budgetFrom, scaledTo } from "../../lib/budget/budget";
import { serviceSettings } from "../../lib/settings";
import type { Indicator } from "../../lib/slo/slo";
import { diagnoseIndicator } from "../routes/changes/diagnosis";
import { LINK_MARGIN_MS, type Reading, type Sources } from "./watch";

/** The least that a link shows, and that is searched for bad turns. The search reads earlier turns too. */
const SPAN_MS = 60 * MINUTE_MS;

interface Trouble {
  indicator: Indicator;
  dimensions: TurnFilter["dimensions"];
  nowMs: number;
  /** The window in which it was seen. */
  windowMs: number;
  /** It is over, so all of the window counts, and not only its latest bad turns. */
  isPast?: boolean;
}

/** Where to look, and how to find the cause and some examples, when an indicator has too many bad turns. */
export function explaining(
  { db, settings }: Sources,
  { indicator, dimensions, nowMs, windowMs, isPast }: Trouble,
): Pick<Reading, "dashboardPath" | "cause" | "examples"> {
  const searched = { dimensions, fromMs: nowMs - Math.max(windowMs, SPAN_MS), toMs: nowMs };
  const thresholdMs = indicator.type === "latency" ? indicator.thresholdMs : undefined;
  const own = serviceSettings(settings, servicesIn(searched)[0]).budget;
  const budget = own && thresholdMs ? scaledTo(budgetFrom(own), thresholdMs) : budgetFrom(own ?? thresholdMs);
  const heldTo = thresholdMs === undefined ? {} : { budget: String(thresholdMs) };
  return {
    dashboardPath: dashboardPath("/", { ...searched, toMs: nowMs + LINK_MARGIN_MS }, heldTo),
    async cause(known) {
      const trouble = { budget, known, latelyMs: isPast ? windowMs : undefined };
      const diagnosis = await diagnoseIndicator(db, indicator, searched, trouble);
      return diagnosis && findingOf(indicator, diagnosis);
    },
    examples: () => exampleTurns(db, searched, indicatorSql(indicator).isBad),
  };
}
