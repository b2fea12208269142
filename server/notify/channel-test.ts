import { randomUUID } from "node:crypto";
import { saveAttempt, saveDeliveries } from "../../db/alerts/outbox";
import type { Connections } from "../../db/clickhouse/connections";
import type { ReplyOf } from "../../lib/api/routes";
import { newDelivery, revised } from "../../lib/notify/delivery";
import type { Notification } from "../../lib/notify/notification";
import type { Channel } from "../../lib/notify/settings";
import { send } from "./send";

/** Someone is waiting for the reply, and so is a shutdown. */
const PATIENCE = { timeoutMs: 5000 };
/** By then the test has sent its own resolve, or never will. */
const CLEAN_UP_AFTER_MS = 15_000;

function testNotification(channel: Channel): Notification {
  const [id, at] = [`test-${randomUUID()}`, new Date().toISOString()];
  return {
    id,
    incidentId: id,
    event: "test",
    slo: "turnscope-test",
    severity: channel.severity ?? "ticket",
    at,
    openedAt: at,
    summary: `This is a test of Turnscope's channel ${channel.name}. Nothing is wrong.`,
    figures: [],
    cause: null,
    dashboardUrl: "",
    exampleUrls: [],
  };
}

/** Sends from this process, once, so that the outcome is known whether or not the alerts role is running. */
export async function testChannel(db: Connections, channel: Channel): Promise<ReplyOf<"testChannel">> {
  const test = testNotification(channel);
  const opensAlert = channel.type === "pagerduty" || channel.type === "alertmanager";
  const { delivered, error } = await (opensAlert
    ? openAndResolve(db, channel, test)
    : send(channel, test, [], PATIENCE));
  await saveAttempt(db, channel.name, Date.now(), error);
  return { delivered, error };
}

/** The resolve is in the outbox before the alert opens, so that neither a crash nor a failure leaves it open. */
async function openAndResolve(db: Connections, channel: Channel, test: Notification): Promise<ReplyOf<"testChannel">> {
  const resolve: Notification = { ...test, id: `${test.id}-resolved`, event: "resolved" };
  const cleanUp = { ...newDelivery(channel.name, resolve, Date.now()), notBeforeMs: Date.now() + CLEAN_UP_AFTER_MS };
  await saveDeliveries(db, [cleanUp]);

  const opened = await send(channel, test, [], PATIENCE);
  if (!opened.delivered) {
    const change = opened.mayHaveArrived ? { notBeforeMs: 0 } : { state: "skipped" as const };
    await saveDeliveries(db, [revised(cleanUp, change, Date.now())]);
    return opened;
  }
  const resolved = await send(channel, resolve, [], PATIENCE);
  const change = resolved.delivered
    ? { state: "delivered" as const }
    : { notBeforeMs: Date.now() + resolved.retryAfterMs };
  await saveDeliveries(db, [revised(cleanUp, change, Date.now())]);
  if (resolved.delivered) return { delivered: true, error: opened.error ?? resolved.error };
  return { delivered: true, error: `The test alert is still open, and its resolve will be retried. ${resolved.error}` };
}
