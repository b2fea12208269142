import type { TurnFilter } from "../api/filter";
import { HOUR_MS, MINUTE_MS } from "../base/duration";
import { withoutFloatError } from "../base/rounding";
import { countOf, formatCount, formatMs, formatShare, STAGE_LABELS } from "../base/wording";
import type { Notification } from "../notify/notification";
import { formatSpan } from "../overview/now";
import type { Indicator, Slo } from "../slo/slo";
import type { Burn } from "./burn";
import { burnRateOf } from "./burn-windows";
import type { Incident } from "./incident";
import type { Counts } from "./tally";
import type { Condition } from "./transition";

export type Figure = Notification["figures"][number];

export const timeOf = (ms: number): string => new Date(ms).toISOString();

/** What a bad turn did: "12% of turns …". */
export function badness(indicator: Indicator): string {
  const limit = "thresholdMs" in indicator ? formatMs(indicator.thresholdMs) : "";
  switch (indicator.type) {
    case "latency":
      return `were not answered within ${limit}`;
    case "answer":
      return `had no real answer within ${limit}`;
    case "stage":
      return `spent over ${limit} in the ${STAGE_LABELS[indicator.stage]} stage`;
    case "queue":
      return `queued for over ${limit}`;
    case "barge_in_stop":
      return `did not stop within ${limit} of a barge-in`;
    case "accuracy":
      return "had a turn-taking error";
    case "errors":
      return "had a failed request or no answer";
  }
}

/** As in "the last 5 minutes". Unlike `formatSpan`, it never rounds 150 minutes to 2 hours. */
export function lastSpan(ms: number): string {
  if (ms === MINUTE_MS) return "last minute";
  if (ms === HOUR_MS) return "last hour";
  const hours = ms / HOUR_MS;
  if (Number.isInteger(hours)) return `last ${hours % 24 === 0 ? formatSpan(ms) : countOf(hours, "hour")}`;
  return `last ${hours > 2 ? `${hours.toFixed(1)} hours` : formatSpan(ms)}`;
}

const partOf = (part: number, total: number): string =>
  total === 0 ? "no turns" : `${formatCount(part)} of ${countOf(total, "turn")} (${formatShare(part / total)})`;

export const badOf = ({ total, bad }: Counts): string => partOf(bad, total);

export const formatPercent = (share: number): string => `${withoutFloatError(share * 100)}%`;

const formatRate = (rate: number | null): string =>
  rate === null ? "unknown" : `${Number(rate.toFixed(rate < 10 ? 2 : 1))}×`;

/** "1 of 1 turn" would make a real breach look like a fluke. */
const TURNS_TO_QUOTE = 10;

export function burnSummary({ indicator, objective }: Slo, condition: Condition, burn: Burn): string {
  if (burn.short.total === 0) return `No eligible turns in the ${lastSpan(burn.shortMs)}.`;
  const isThin = condition !== "well" && burn.short.total < TURNS_TO_QUOTE;
  const [counts, windowMs] = isThin ? [burn.long, burn.longMs] : [burn.short, burn.shortMs];
  const fact = `${badOf(counts)} ${badness(indicator)} in the ${lastSpan(windowMs)}`;
  if (condition === "pending") return `${fact}, which is too few to alert on.`;
  if (condition === "well")
    return `${partOf(counts.total - counts.bad, counts.total)} ${counts.total === 1 ? "was" : "were"} good in the ${lastSpan(windowMs)}.`;
  return `${fact}, an error budget burn rate of ${formatRate(burnRateOf(counts, objective))} for the ${formatPercent(objective)} objective.`;
}

export const recoverySummary = ({ total, bad }: Counts): string =>
  `${formatCount(total - bad)} of the latest ${countOf(total, "turn")} were good. The incident stays open because of earlier bad turns.`;

export function burnFigures({ objective, window }: Slo, { long, longMs, short, shortMs, burnRate }: Burn): Figure[] {
  const rates = [long, short].map((counts) => formatRate(burnRateOf(counts, objective)));
  return [
    { label: "Objective", value: `${formatPercent(objective)} over ${window}` },
    { label: `Bad turns in the ${lastSpan(longMs)}`, value: badOf(long) },
    { label: `Bad turns in the ${lastSpan(shortMs)}`, value: badOf(short) },
    { label: "Burn rates", value: `${rates.join(" and ")}, against a limit of ${formatRate(burnRate)}` },
  ];
}

/** A page of the dashboard, on these turns. `more` is that page's own state. */
export function dashboardPath(page: string, { fromMs, toMs, dimensions = [] }: TurnFilter, more = {}): string {
  const query = new URLSearchParams(more);
  if (fromMs !== undefined) query.set("from", timeOf(fromMs));
  if (toMs !== undefined) query.set("to", timeOf(toMs));
  for (const [name, values] of dimensions) for (const value of values) query.append(name, value);
  return `${page}?${query.toString()}`;
}

/** Tells that an open incident has another cause. */
export const updateOf = (
  incident: Omit<Incident, "silencedUntil">,
  publicUrl: string,
  nowMs: number,
): Notification => ({
  ...notificationOf(incident, publicUrl),
  ...{ id: `${incident.id}-updated-${nowMs}`, event: "updated", at: timeOf(nowMs) },
});

/** The id is the same however often it is made, so that the outbox takes it once. */
export function notificationOf(incident: Omit<Incident, "silencedUntil">, publicUrl: string): Notification {
  const { id, slo, severity, openedAt, escalatedAt, resolvedAt, summary, figures, cause } = incident;
  const event = resolvedAt ? "resolved" : escalatedAt ? "escalated" : "opened";
  const base = publicUrl.replace(/\/+$/, "");
  return {
    ...{ id: `${id}-${event}`, incidentId: id, event, slo, severity, openedAt, summary, figures, cause },
    at: resolvedAt ?? escalatedAt ?? openedAt,
    dashboardUrl: base + incident.dashboardPath,
    exampleUrls: incident.exampleTurnIds.map((turn) => `${base}/turn/?id=${turn}`),
  };
}
