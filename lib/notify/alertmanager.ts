import { MINUTE_MS } from "../base/duration";
import type { Delivery } from "./delivery";
import type { Notification } from "./notification";
import { fit, linksOf, MOST_FIGURES } from "./text";

/** A firing alert ends this long after it was last sent, so a restart of Turnscope neither resolves nor pages. */
const LEASE_MS = 15 * MINUTE_MS;
/** An alert's end is repeated for this long, for a replica that missed it. */
export const REPEAT_END_MS = 5 * MINUTE_MS;

export const alertsAddress = (base: string): string => {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, "").replace(/\/api\/v2\/alerts$/, "")}/api/v2/alerts`;
  return url.href;
};

/**
 * One incident's alerts, from what the channel has been `told` of it, in order. Labels are an alert's identity, so each
 * severity is an alert of its own, which ends when the next notification comes.
 */
export function alertsOf(
  told: readonly Pick<Delivery<Notification>, "notification" | "changedMs">[],
  labels: Record<string, string>,
  nowMs: number,
): object[] {
  const firing = told.filter(({ notification }) => notification.event !== "resolved");
  const resolve = told.find(({ notification }) => notification.event === "resolved");
  const severityOf = (one: (typeof told)[number]): string => one.notification.severity;
  return [...new Set((firing.length > 0 ? firing : told).map(severityOf))].flatMap((severity) => {
    const last = firing.findLast((one) => severityOf(one) === severity);
    const ender = (last && firing[firing.indexOf(last) + 1]) ?? resolve;
    const { notification } = last ?? resolve ?? {};
    if (!notification || (ender && nowMs - ender.changedMs > REPEAT_END_MS)) return [];
    // Alertmanager refuses an alert that ends before it starts, and one that ends in the future is still firing.
    const endsMs = ender ? Math.min(Date.parse(ender.notification.at), nowMs) : nowMs + LEASE_MS;
    const escalation = firing.find((one) => severityOf(one) === severity && one.notification.event === "escalated");
    const startsMs = Math.min(Date.parse(escalation?.notification.at ?? notification.openedAt), endsMs, nowMs);
    const slo = fit(notification.slo, 255);
    return {
      labels: { ...labels, alertname: slo, slo, severity, incident: fit(notification.incidentId, 1000) },
      annotations: annotationsOf(notification),
      startsAt: new Date(startsMs).toISOString(),
      endsAt: new Date(endsMs).toISOString(),
      generatorURL: linksOf(notification).find(({ href }) => href === notification.dashboardUrl)?.href,
    };
  });
}

function annotationsOf(notification: Notification): Record<string, string | undefined> {
  const { summary, cause, figures } = notification;
  const lines = figures.slice(0, MOST_FIGURES).map(({ label, value }) => fit(`${label}: ${value}`, 500));
  return {
    summary: fit(summary, 1000),
    description: [...(cause ? [fit(cause.text, 2000)] : []), ...lines].join("\n"),
    stage: cause?.stage ?? undefined,
    dimension: cause?.dimension ? fit(`${cause.dimension.name}=${cause.dimension.value}`, 500) : undefined,
    ...Object.fromEntries(linksOf(notification).map(({ href, text }) => [text.toLowerCase().replace(/ /g, "_"), href])),
  };
}
