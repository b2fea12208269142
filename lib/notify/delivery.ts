import type { Notification, Severity } from "./notification";

export const DELIVERY_STATES = ["pending", "delivered", "abandoned", "skipped"] as const;

/** One notification on its way to one channel. */
export interface Delivery {
  channel: string;
  notification: Notification;
  state: (typeof DELIVERY_STATES)[number];
  /** Goes up with each change, so that no clock decides which row wins. */
  version: number;
  attempts: number;
  queuedMs: number;
  changedMs: number;
  /** The receiver's Retry-After, which outlasts a restart. */
  notBeforeMs: number;
}

export const newDelivery = (channel: string, notification: Notification, nowMs: number): Delivery => ({
  channel,
  notification,
  state: "pending",
  version: 0,
  attempts: 0,
  queuedMs: nowMs,
  changedMs: nowMs,
  notBeforeMs: 0,
});

export const revised = (delivery: Delivery, change: Partial<Delivery>, nowMs: number): Delivery => ({
  ...delivery,
  ...change,
  version: delivery.version + 1,
  changedMs: nowMs,
});

const RANKS: Record<Notification["event"], number> = { test: 0, opened: 1, escalated: 2, updated: 2, resolved: 3 };

/** The order within an incident. The event decides before any clock does. */
export const inIncidentOrder = (deliveries: Iterable<Delivery>): Delivery[] =>
  [...deliveries].sort((a, b) => RANKS[a.notification.event] - RANKS[b.notification.event] || a.queuedMs - b.queuedMs);

/** What a channel may have heard: an attempt that seemed to fail can still have arrived. */
export const toldOf = (deliveries: readonly Delivery[]): Delivery[] =>
  deliveries.filter(({ state }) => state === "delivered" || state === "abandoned");

/** Whether a channel that takes `only` one severity gets a notification, after the `earlier` ones of its incident. */
export function isWanted(
  only: Severity | undefined,
  notification: Notification,
  earlier: readonly Delivery[],
): boolean {
  if (notification.event === "resolved" && earlier.length > 0) return toldOf(earlier).length > 0;
  return only === undefined || only === notification.severity;
}
