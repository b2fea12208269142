import type { Notification } from "./notification";
import { fit, linksOf, MOST_FIGURES } from "./text";

const SEVERITY = { page: "critical", ticket: "warning" };

/** An Events API v2 event. All of an incident's events share `dedupKey`, so a repeat never opens a second alert. */
export function pagerDutyEvent(notification: Notification, routingKey: string, dedupKey: string): object {
  const { event, slo, severity, at, summary, cause, figures } = notification;
  const keys = { routing_key: routingKey, dedup_key: dedupKey };
  if (event === "resolved") return { ...keys, event_action: "resolve" };
  const links = linksOf(notification);
  return {
    ...keys,
    event_action: "trigger",
    payload: {
      summary: fit(`${slo}: ${summary} ${cause?.text ?? ""}`.replace(/\s+/g, " ").trim(), 1024),
      source: "turnscope",
      severity: SEVERITY[severity],
      timestamp: at,
      group: fit(slo, 255),
      component: cause?.stage ?? undefined,
      custom_details: {
        cause: cause ? fit(cause.text, 4000) : undefined,
        dimension: cause?.dimension ? fit(`${cause.dimension.name}=${cause.dimension.value}`, 1000) : undefined,
        figures: figures.slice(0, MOST_FIGURES).map(({ label, value }) => fit(`${label}: ${value}`, 1000)),
      },
    },
    links,
    client: "Turnscope",
    client_url: links.find(({ href }) => href === notification.dashboardUrl)?.href,
  };
}
