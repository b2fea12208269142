import { z } from "zod";
import { DELIVERY_STATES, newDelivery, type Delivery, type Message } from "../../lib/notify/delivery";
import { notificationSchema } from "../../lib/notify/notification";
import { reportNoticeSchema } from "../../lib/notify/report-notice";
import type { Connections } from "../clickhouse/connections";
import { sql, type Sql } from "../clickhouse/sql";

/**
 * Queues a notification for each channel, and resolves once that is on disk. Repeating a call sends nothing twice.
 * A resolve also goes to each channel that was told of its incident, named or not.
 */
export async function enqueue(db: Connections, notification: Message, channelNames: readonly string[]): Promise<void> {
  const stored = await deliveriesWhere(db, sql`incident_id = ${notification.incidentId}`);
  const channels = new Set(channelNames);
  if (notification.event === "resolved") for (const { channel } of stored) channels.add(channel);
  for (const delivery of stored) if (delivery.notification.id === notification.id) channels.delete(delivery.channel);
  await saveDeliveries(
    db,
    [...channels].map((channel) => newDelivery(channel, notification, Date.now())),
  );
}

const COLUMNS: Record<string, (delivery: Delivery) => unknown> = {
  channel: ({ channel }) => channel,
  incident_id: ({ notification }) => notification.incidentId,
  notification_id: ({ notification }) => notification.id,
  version: ({ version }) => version,
  at_ms: ({ queuedMs }) => queuedMs,
  event: ({ notification }) => notification.event,
  state: ({ state }) => state,
  attempts: ({ attempts }) => attempts,
  changed_ms: ({ changedMs }) => changedMs,
  not_before_ms: ({ notBeforeMs }) => notBeforeMs,
  notification: ({ notification }) => JSON.stringify(notification),
};

export const saveDeliveries = (db: Connections, deliveries: readonly Delivery[]): Promise<void> =>
  db.insert(
    "outbox",
    Object.keys(COLUMNS),
    deliveries.map((delivery) => Object.values(COLUMNS).map((valueOf) => valueOf(delivery))),
  );

const deliveryRow: z.ZodType<Delivery> = z.object({
  channel: z.string(),
  notification: z
    .string()
    .transform((json): unknown => JSON.parse(json))
    .pipe(z.discriminatedUnion("event", [notificationSchema, reportNoticeSchema])),
  state: z.enum(DELIVERY_STATES),
  version: z.number(),
  attempts: z.number(),
  queuedMs: z.number(),
  changedMs: z.number(),
  notBeforeMs: z.number(),
});

const deliveriesWhere = (db: Connections, condition: Sql): Promise<Delivery[]> =>
  db.rows(
    deliveryRow,
    sql`SELECT channel, notification, state, version, attempts,
          at_ms AS queuedMs, changed_ms AS changedMs, not_before_ms AS notBeforeMs
        FROM outbox FINAL WHERE ${condition}`,
  );

/** All that these channels have of each incident that is open, has something pending, or changed since then. */
export const liveDeliveries = (db: Connections, channels: readonly string[], sinceMs: number): Promise<Delivery[]> =>
  deliveriesWhere(
    db,
    sql`(channel, incident_id) IN (
      SELECT channel, incident_id FROM outbox FINAL WHERE channel IN (${channels}) GROUP BY channel, incident_id
      HAVING countIf(state = 'pending' OR changed_ms >= ${sinceMs}) > 0 OR countIf(event IN ('resolved', 'test', 'report')) = 0)`,
  );

/** Every notification whose id starts so, whatever became of it. */
export const queuedWithPrefix = (db: Connections, prefix: string): Promise<{ channel: string; id: string }[]> =>
  db.rows(
    z.object({ channel: z.string(), id: z.string() }),
    sql`SELECT DISTINCT channel, notification_id AS id FROM outbox WHERE startsWith(notification_id, ${prefix})`,
  );

/** A value that changes whenever what is pending does. */
export async function pendingDigest(db: Connections): Promise<string> {
  const query = sql`SELECT toString(sum(cityHash64(channel, notification_id, version))) AS digest
    FROM outbox FINAL WHERE state = 'pending'`;
  return (await db.one(z.object({ digest: z.string() }), query)).digest;
}

/** With no error, a success. */
export const saveAttempt = (db: Connections, channel: string, atMs: number, error: string | null): Promise<void> =>
  db.insert(
    "channel_attempts",
    ["channel", "succeeded", "at_ms", "error"],
    [[channel, error === null, atMs, error ?? ""]],
  );

const attemptRow = z.object({ channel: z.string(), succeeded: z.boolean(), atMs: z.number(), error: z.string() });

/** Each channel's last success and last failure. */
export const lastAttempts = (db: Connections): Promise<z.infer<typeof attemptRow>[]> =>
  db.rows(attemptRow, sql`SELECT channel, succeeded, at_ms AS atMs, error FROM channel_attempts FINAL`);

const backlogRow = z.object({ channel: z.string(), pending: z.number(), oldestMs: z.number(), abandoned: z.number() });

/** How many notifications wait for each channel, when the oldest was queued, and how many were given up since then. */
export const backlogs = (db: Connections, sinceMs: number): Promise<z.infer<typeof backlogRow>[]> =>
  db.rows(
    backlogRow,
    sql`SELECT channel, countIf(state = 'pending') AS pending, minIf(at_ms, state = 'pending') AS oldestMs,
          countIf(state = 'abandoned' AND changed_ms >= ${sinceMs}) AS abandoned
        FROM outbox FINAL GROUP BY channel`,
  );
