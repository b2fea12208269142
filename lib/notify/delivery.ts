import { refuseReports } from "../reports/settings";
import type { Notification } from "./notification";
import type { ReportNotice } from "./report-notice";
import type { Channel } from "./settings";

/** What the outbox carries. */
export type Message = Notification | ReportNotice;

export const DELIVERY_STATES = ["pending", "delivered", "abandoned", "skipped"] as const;

/** One notification on its way to one channel. */
export interface Delivery<Carried extends Message = Message> {
  channel: string;
  notification: Carried;
  state: (typeof DELIVERY_STATES)[number];
  /** Goes up with each change, so that no clock decides which row wins. */
  version: number;
  attempts: number;
  queuedMs: number;
  changedMs: number;
  /** The receiver's Retry-After, which outlasts a restart. */
  notBeforeMs: number;
}

export const newDelivery = (channel: string, notification: Message, nowMs: number): Delivery => ({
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

const RANKS: Record<Message["event"], number> = {
  report: 0,
  test: 0,
  opened: 1,
  escalated: 2,
  updated: 2,
  resolved: 3,
};

/** The order within an incident. The event decides before any clock does. */
export const inIncidentOrder = (deliveries: Iterable<Delivery>): Delivery[] =>
  [...deliveries].sort((a, b) => RANKS[a.notification.event] - RANKS[b.notification.event] || a.queuedMs - b.queuedMs);

/** What a channel may have heard of an incident: an attempt that seemed to fail can still have arrived. */
export const toldOf = (deliveries: readonly Delivery[]): Delivery<Notification>[] =>
  deliveries.filter(
    (one): one is Delivery<Notification> =>
      one.notification.event !== "report" && (one.state === "delivered" || one.state === "abandoned"),
  );

/** Whether a channel gets a notification, after the `earlier` ones of its incident. */
export function isWanted(channel: Channel, notification: Message, earlier: readonly Delivery[]): boolean {
  // The channel may have been given another type since the report was queued.
  if (notification.event === "report") return refuseReports(channel) === null;
  if (notification.event === "resolved" && earlier.length > 0) return toldOf(earlier).length > 0;
  return channel.severity === undefined || channel.severity === notification.severity;
}
