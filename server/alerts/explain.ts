import { badTurnsOf, exampleTurns } from "../../db/queries/slo/bad-turns";
import { indicatorSql } from "../../db/queries/slo/counts";
import { servicesIn } from "../../db/turns/filter";
import { causeOfBadTurns, causeOfWaits, earlyCauseOfWaits, isLikelyCause, type Cause } from "../../lib/alerts/blame";
import type { Counts } from "../../lib/alerts/tally";
import { dashboardPath } from "../../lib/alerts/wording";
import type { TurnFilter } from "../../lib/api/filter";
import { MINUTE_MS } from "../../lib/base/duration";
import { budgetFrom, nearestPreset } from "../../lib/budget/budget";
import { serviceSettings } from "../../lib/settings";
import type { Indicator } from "../../lib/slo/slo";
import { whySlow } from "../routes/analysis/why-slow";
import { LINK_MARGIN_MS, type Reading, type Sources } from "./watch";

/** The search takes in at least this much time, to have healthy turns to compare with... */
const CONTEXT_MS = 60 * MINUTE_MS;
/** ...but where traffic is heavy, only about this many turns. */
const ENOUGH_TURNS = 100_000;
const LEAST_MS = 2 * MINUTE_MS;

async function causeOf({ db, settings }: Sources, indicator: Indicator, filter: TurnFilter): Promise<Cause | null> {
  if (indicator.type === "latency") {
    const [service] = servicesIn(filter);
    const budget = budgetFrom(serviceSettings(settings, service).budget ?? nearestPreset(indicator.thresholdMs));
    const totalsMs = { own: new Map<string, number>(), otherwise: indicator.thresholdMs };
    const why = { ...(await whySlow(db, filter, { budget, totalsMs })), budgetsDiffer: false };
    const cause = causeOfWaits(why);
    if (cause?.dimension && !cause.dimension.name.startsWith("tag.")) return cause;
    const early = earlyCauseOfWaits(why, await badTurnsOf(db, indicator, filter));
    return early && (!cause?.dimension || isLikelyCause(early)) ? early : cause;
  }
  return causeOfBadTurns(indicator, await badTurnsOf(db, indicator, filter));
}

interface Trouble {
  indicator: Indicator;
  dimensions: TurnFilter["dimensions"];
  nowMs: number;
  /** The window in which it was seen, and what that held. */
  windowMs: number;
  counts: Counts;
}

/** Where to look, and how to find the cause and some examples, when an indicator has too many bad turns. */
export function explaining(
  sources: Sources,
  { indicator, dimensions, nowMs, windowMs, counts }: Trouble,
): Pick<Reading, "dashboardPath" | "cause" | "examples"> {
  const spanMs = Math.max(windowMs, CONTEXT_MS);
  const searchMs = Math.min(spanMs, Math.max(Math.round((windowMs * ENOUGH_TURNS) / counts.total), LEAST_MS));
  const searched = { dimensions, fromMs: nowMs - searchMs, toMs: nowMs };
  return {
    dashboardPath: dashboardPath("/", { dimensions, fromMs: nowMs - spanMs, toMs: nowMs + LINK_MARGIN_MS }),
    cause: () => causeOf(sources, indicator, searched),
    examples: () => exampleTurns(sources.db, searched, indicatorSql(indicator).isBad),
  };
}
