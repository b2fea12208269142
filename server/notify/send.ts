import { createHash, createHmac } from "node:crypto";
import { alertsAddress, alertsOf } from "../../lib/notify/alertmanager";
import type { Delivery, Message } from "../../lib/notify/delivery";
import type { Notification } from "../../lib/notify/notification";
import { pagerDutyEvent } from "../../lib/notify/pagerduty";
import type { ReportNotice } from "../../lib/notify/report-notice";
import { retryAfterMs, RULES } from "../../lib/notify/retries";
import { SECRET_PREFIX, type Channel, type ChannelOf } from "../../lib/notify/settings";
import { slackMessage } from "../../lib/notify/slack";
import { slackReport } from "../../lib/notify/slack-report";
import { webhookBody, webhookReport } from "../../lib/notify/webhook";
import { post, type Patience, type Post, type Reply } from "./post";

/** Once one replica has the alerts, the others get this long, so that one that hangs does not slow the channel. */
const STRAGGLER_MS = 2000;

export interface Outcome {
  delivered: boolean;
  /** Can be set beside `delivered`, when only some replicas took it. */
  error: string | null;
  isFinal: boolean;
  retryAfterMs: number;
  mayHaveArrived: boolean;
}

/** One attempt. `told` is what the channel has had of the same incident, in order. */
export async function send(
  channel: Channel,
  notification: Message,
  told: readonly Delivery<Notification>[],
  patience: Patience,
): Promise<Outcome> {
  if (notification.event === "report")
    return outcomeOf(channel, [await post(reportRequest(channel, notification), patience)]);
  if (channel.type !== "alertmanager")
    return outcomeOf(channel, [await post(requestFor(channel, notification), patience)]);
  const nowMs = Date.now();
  const alerts = alertsOf([...told, { notification, changedMs: nowMs }], channel.labels ?? {}, nowMs);
  return sendAlerts(channel, alerts, patience);
}

export async function sendAlerts(
  channel: ChannelOf<"alertmanager">,
  alerts: object[],
  { timeoutMs, signal }: Patience,
): Promise<Outcome> {
  const enough = new AbortController();
  const abort = (): void => enough.abort();
  signal?.addEventListener("abort", abort);
  let timer: NodeJS.Timeout | undefined;
  const replies = await Promise.all(
    [channel.url].flat().map(async (base) => {
      const request = { url: alertsAddress(base), headers: channel.headers, body: JSON.stringify(alerts) };
      const reply = await post(request, { timeoutMs, signal: enough.signal });
      if (reply.error === null) timer ??= setTimeout(abort, STRAGGLER_MS);
      return reply;
    }),
  );
  clearTimeout(timer);
  signal?.removeEventListener("abort", abort);
  return outcomeOf(channel, replies);
}

function outcomeOf({ type }: Channel, replies: Reply[]): Outcome {
  const delivered = replies.some(({ error }) => error === null);
  const errors = replies.flatMap(({ error }, position) =>
    error === null ? [] : replies.length > 1 ? `Replica ${position + 1}: ${error}` : error,
  );
  return {
    delivered,
    error: errors.join(" ") || null,
    isFinal: !delivered && replies.every(({ status }) => status !== null && RULES[type].isFinal(status)),
    retryAfterMs: Math.min(...replies.map(({ retryAfter }) => retryAfterMs(retryAfter, Date.now()))),
    mayHaveArrived: replies.some(({ mayHaveArrived }) => mayHaveArrived),
  };
}

function requestFor(channel: Exclude<Channel, { type: "alertmanager" }>, notification: Notification): Post {
  const { url } = channel;
  if (channel.type === "slack") return { url, body: JSON.stringify(slackMessage(notification)) };
  if (channel.type === "pagerduty") {
    const event = pagerDutyEvent(notification, channel.routingKey, asKey(notification.incidentId));
    return { url, body: JSON.stringify(event) };
  }
  return webhookRequest(channel, notification.id, webhookBody(notification));
}

function reportRequest(channel: Channel, notice: ReportNotice): Post {
  if (channel.type === "slack") return { url: channel.url, body: JSON.stringify(slackReport(notice)) };
  if (channel.type === "webhook") return webhookRequest(channel, notice.id, webhookReport(notice));
  throw new Error(`a ${channel.type} channel takes no reports`);
}

function webhookRequest(channel: ChannelOf<"webhook">, messageId: string, content: object): Post {
  const body = JSON.stringify(content);
  const [id, timestamp] = [asKey(messageId), String(Math.floor(Date.now() / 1000))];
  const headers: Record<string, string> = { ...channel.headers, "webhook-id": id, "webhook-timestamp": timestamp };
  if (channel.secret !== undefined)
    headers["webhook-signature"] = signature(channel.secret, `${id}.${timestamp}.${body}`);
  return { url: channel.url, headers, body };
}

/** An id that is safe in a header and as a dedup_key. A dot would be ambiguous in the signed text. */
const asKey = (id: string): string => (/^[\w:-]{1,200}$/.test(id) ? id : createHash("sha256").update(id).digest("hex"));

function signature(secret: string, content: string): string {
  const key = secret.startsWith(SECRET_PREFIX) ? Buffer.from(secret.slice(SECRET_PREFIX.length), "base64") : secret;
  return `v1,${createHmac("sha256", key).update(content).digest("base64")}`;
}
