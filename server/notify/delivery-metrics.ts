import { Counter, Gauge, type Registry } from "prom-client";

export interface DeliveryMetrics {
  requests: Counter<"channel" | "result">;
  abandoned: Counter<"channel">;
  pending: Gauge<"channel">;
}

export function deliveryMetrics(registry: Registry, channels: readonly string[]): DeliveryMetrics {
  const registers = [registry];
  const requests = new Counter({
    name: "turnscope_notification_attempts_total",
    help: "Attempts to reach a channel, retries and Alertmanager's re-sends included.",
    labelNames: ["channel", "result"] as const,
    registers,
  });
  const abandoned = new Counter({
    name: "turnscope_notifications_abandoned_total",
    help: "Notifications that a channel refused for good, or that were given up.",
    labelNames: ["channel"] as const,
    registers,
  });
  const pending = new Gauge({
    name: "turnscope_notifications_pending",
    help: "Notifications that wait for their first or next attempt.",
    labelNames: ["channel"] as const,
    registers,
  });
  // increase() misses the step by which a series first appears.
  for (const channel of channels) {
    for (const result of ["success", "failure"]) requests.inc({ channel, result }, 0);
    abandoned.inc({ channel }, 0);
  }
  return { requests, abandoned, pending };
}
