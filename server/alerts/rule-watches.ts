import { sloCounts, sloPercentileMs, startOfNewest } from "../../db/queries/slo/counts";
import { extentOf } from "../../db/turns/extent";
import { burnRateOf } from "../../lib/alerts/burn-windows";
import type { Rule, RuleOf } from "../../lib/alerts/rules";
import { dimensionsOf } from "../../lib/alerts/subject";
import { badness, badOf, dashboardPath, formatPercent, lastSpan, timeOf } from "../../lib/alerts/wording";
import { greatest } from "../../lib/base/collections";
import { DAY_MS, durationMs, MINUTE_MS } from "../../lib/base/duration";
import { countOf, formatCount, formatMs } from "../../lib/base/wording";
import { formatSpan } from "../../lib/overview/now";
import { explaining } from "./explain";
import { onEveryClock, skewsWithin } from "./other-clocks";
import { providerWatch } from "./provider-watch";
import { releaseWatch } from "./release-watch";
import { unlessUnmatched } from "./unmatched";
import { LINK_MARGIN_MS, type Reading, type Sources, type Watch } from "./watch";

/** A window with too few turns is taken back this far at most. */
const FURTHEST_MS = 60 * MINUTE_MS;
/** A turn can be stored this long after its time, and still end a quiet. */
const LATE_MS = 15 * MINUTE_MS;
/** After a start, senders get this long to deliver what they held. */
const GRACE_MS = 2 * MINUTE_MS;
/** A rule's own window is too short to tell a mistyped filter from a service that is seldom called. */
const UNMATCHED_MS = 30 * DAY_MS;

export function ruleWatch(sources: Sources, rule: Rule, engine: string | undefined): Watch {
  switch (rule.type) {
    case "threshold":
      return unlessUnmatched(
        sources,
        rule.filter,
        UNMATCHED_MS,
        onEveryClock(sources, rule.filter, 0, (filter) => thresholdWatch(sources, { ...rule, filter })),
      );
    case "engine_queue":
    case "engine_down":
      return engineWatch(rule, engine);
    case "release":
      return unlessUnmatched(sources, rule.filter, UNMATCHED_MS, releaseWatch(sources, rule));
    case "provider":
      return unlessUnmatched(sources, rule.filter, UNMATCHED_MS, providerWatch(sources, rule));
    case "quiet":
      return quietWatch(sources, rule);
  }
}

function thresholdWatch(sources: Sources, rule: RuleOf<"threshold">): Watch {
  const { db, settings } = sources;
  const { indicator, percentile, severity } = rule;
  const [dimensions, { minTurns }] = [dimensionsOf(rule.filter), settings.alerting];
  // A nearest-rank P99 is over a limit exactly when more than 1% of the turns are.
  const allowed = rule.rate ?? 1 - (percentile ?? 0) / 100;
  return async ({ nowMs }) => {
    const turns = { dimensions, fromMs: nowMs - durationMs(rule.window), toMs: nowMs };
    let counts = await sloCounts(db, indicator, turns);
    if (counts.total > 0 && counts.total < minTurns) {
      const furthest = { ...turns, fromMs: nowMs - FURTHEST_MS };
      turns.fromMs = Math.min((await startOfNewest(db, indicator, furthest, minTurns)) ?? nowMs, turns.fromMs);
      counts = await sloCounts(db, indicator, turns);
    }
    const windowMs = nowMs - turns.fromMs;
    const shown = { figures: [], ...explaining(sources, { indicator, dimensions, nowMs, windowMs }) };
    const when = `in the ${lastSpan(windowMs)}`;
    if (counts.total < minTurns) {
      const summary = `${countOf(counts.total, "eligible turn")} ${when}, and the rule needs at least ${formatCount(minTurns)}.`;
      return { ...shown, condition: "no_data", summary };
    }

    const isOver = allowed === 0 ? counts.bad > 0 : (burnRateOf(counts, 1 - allowed) ?? 0) > 1;
    const condition = isOver ? severity : "well";
    const figures = [{ label: `Bad turns ${when}`, value: badOf(counts) }];
    const fact = `${badOf(counts)} ${badness(indicator)} ${when}`;
    if (percentile === undefined)
      return { ...shown, condition, figures, summary: `${fact}, against a limit of ${formatPercent(allowed)}.` };
    const ms = await sloPercentileMs(db, indicator, turns, percentile / 100);
    const figure = { label: `P${percentile}`, value: ms === Infinity ? "unbounded (no answer)" : formatMs(ms) };
    return {
      ...shown,
      condition,
      figures: [figure, ...figures],
      summary: `${figure.label} is ${figure.value}: ${fact}.`,
    };
  };
}

function engineWatch(rule: RuleOf<"engine_queue" | "engine_down">, name: string | undefined): Watch {
  return async ({ nowMs, engines }) => {
    const all = (await engines()).filter((one) => (rule.engine ?? one.name) === one.name);
    const engine = all.find((one) => one.name === name);
    const range = { fromMs: nowMs - 2 * LINK_MARGIN_MS, toMs: nowMs + LINK_MARGIN_MS };
    const reading = (condition: Reading["condition"], summary: string): Reading => ({
      ...{
        condition,
        summary,
        dashboardPath: dashboardPath("/gpu/", range, name === undefined ? {} : { _engine: name }),
      },
      figures: all.slice(0, 8).map((one) => ({
        label: one.name,
        value: !one.up ? "down" : one.waiting === null ? "up" : `${formatCount(one.waiting)} waiting`,
      })),
    });
    // A pushed engine that is not in the configuration drops off the list, which is no recovery.
    if (!engine)
      return reading("no_data", name === undefined ? "No engine is known." : `No metrics are arriving from ${name}.`);
    const breach = (summary: string): Reading => ({
      ...reading(rule.severity, summary),
      cause: () =>
        Promise.resolve({
          cause: { text: summary, stage: null, dimension: { name: "engine", value: engine.name } },
          isFirm: false,
        }),
    });

    const isDown = ({ up, scaledToZero }: typeof engine): boolean => !up && !scaledToZero;
    if (rule.type === "engine_down") {
      if (isDown(engine)) return breach(`${name} is down. ${engine.downReason ?? ""}`);
      return reading(
        "well",
        rule.engine !== undefined || all.some(isDown) ? `${name} is not down.` : "No engine is down.",
      );
    }
    if (isDown(engine)) return reading("no_data", `${name} is down, so its queue is not known.`);
    if (engine.waiting === null) return reading("no_data", `${name} reports no queue.`);
    const queue = `${name} has ${countOf(engine.waiting, "request")} waiting`;
    return engine.waiting > rule.above
      ? breach(`${queue}, against a limit of ${rule.above}.`)
      : reading("well", `${queue}.`);
  };
}

function quietWatch({ db }: Sources, rule: RuleOf<"quiet">): Watch {
  const [dimensions, forMs] = [dimensionsOf(rule.filter), durationMs(rule.for)];
  let lastMs: number | null = null;
  let readUntilMs = -Infinity;
  return async (moment) => {
    const { nowMs, startedMs } = moment;
    const fromMs = Math.max(nowMs - forMs, readUntilMs - LATE_MS, lastMs ?? -Infinity);
    lastMs = greatest([lastMs, (await extentOf(db, { dimensions, fromMs, toMs: nowMs })).lastMs]);
    readUntilMs = nowMs;
    for (const { service, offsetMs } of await skewsWithin(rule.filter, moment)) {
      const own = { dimensions: dimensionsOf({ ...rule.filter, service }), toMs: nowMs + offsetMs + MINUTE_MS };
      const byItsClockMs = (await extentOf(db, { ...own, fromMs: nowMs + offsetMs - forMs })).lastMs;
      if (byItsClockMs !== null) lastMs = greatest([lastMs, Math.min(byItsClockMs - offsetMs, nowMs)]);
    }
    const range = { dimensions, fromMs: nowMs - forMs - LINK_MARGIN_MS, toMs: nowMs + LINK_MARGIN_MS };
    const shown = {
      figures: lastMs === null ? [] : [{ label: "Last turn", value: timeOf(lastMs) }],
      dashboardPath: dashboardPath("/", range),
    };
    if (lastMs !== null && nowMs - lastMs < forMs)
      return { ...shown, condition: "well", summary: `The last turn arrived ${formatSpan(nowMs - lastMs)} ago.` };
    const condition = nowMs - startedMs < Math.min(forMs, GRACE_MS) ? "pending" : rule.severity;
    const span = lastMs === null ? `over ${formatSpan(forMs)}` : formatSpan(nowMs - lastMs);
    return { ...shown, condition, summary: `No turns have arrived for ${span}.` };
  };
}
