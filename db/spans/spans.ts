import { randomInt } from "node:crypto";
import { z } from "zod";
import { greatest, least, sum } from "../../lib/base/collections";
import { LIMITS } from "../../lib/limits";
import type { Shard } from "../../lib/spans/shard";
import type { Attributes, Span } from "../../lib/spans/span";
import type { Connections } from "../clickhouse/connections";
import { allOf, idBytes, moment, raw, sql, type Sql } from "../clickhouse/sql";

const NO_PARENT = "0".repeat(16);
export const SPAN_COLUMNS = [
  ...["received", "batch", "trace_hex", "span_hex", "parent_hex", "name", "scope", "kind", "start_us", "duration_us"],
  ...["failed", "dropped_by_sender", "attributes", "removed", "events", "resource"],
];

type StoredEvent = [name: string, offsetUs: number, attributes: Attributes];

/** Tells apart the inserts of one millisecond. A writer keeps its own, which then takes no room on disk. */
export const newBatchId = (): number => randomInt(2 ** 32);

/** Stores spans as one batch, which is on disk when this resolves. */
export const insertSpans = (
  db: Connections,
  spans: readonly Span[],
  receivedMs: number,
  batch = newBatchId(),
): Promise<void> => db.insertLines("spans", SPAN_COLUMNS, spanLines(spans, receivedMs, batch));

/** ClickHouse reads a JSON object or array into a String column as its text, which spares escaping it twice. */
export function spanLines(spans: readonly Span[], receivedMs: number, batch: number): string[] {
  const received = new Date(receivedMs).toISOString().slice(0, -1).replace("T", " ");
  const resources = new Map<Attributes, string>();
  return spans.map((span) => {
    const resource = resources.get(span.resource) ?? JSON.stringify(span.resource);
    resources.set(span.resource, resource);
    const others = JSON.stringify([
      received,
      batch,
      span.traceId,
      span.spanId,
      span.parentId ?? NO_PARENT,
      span.name,
      span.scope,
      span.kind,
      span.startUs,
      span.endUs - span.startUs,
      span.failed,
      span.droppedBySender,
      span.attributes,
      span.removed,
      span.events.map(({ name, timeUs, attributes }): StoredEvent => [name, timeUs - span.startUs, attributes]),
    ]);
    return `${others.slice(0, -1)},${resource}]`;
  });
}

const spanRow = z.object({
  traceId: z.string(),
  spanId: z.string(),
  parentId: z.string(),
  name: z.string(),
  scope: z.string(),
  kind: z.number(),
  start_us: z.number(),
  duration_us: z.number(),
  failed: z.boolean(),
  dropped_by_sender: z.number(),
  attributes: z.string(),
  removed: z.string(),
  events: z.string(),
  resource: z.string(),
});

async function selectSpans(db: Connections, condition: Sql): Promise<Span[]> {
  const rows = await db.rows(
    spanRow,
    sql`SELECT lower(hex(trace)) AS traceId, lower(hex(span)) AS spanId, lower(hex(parent)) AS parentId, name, scope, kind,
          start_us, duration_us, failed, dropped_by_sender, attributes, removed, events, resource
        FROM spans WHERE ${condition}`,
  );
  const resources = new Map<string, Attributes>();
  return rows.map((row) => {
    const resource = resources.get(row.resource) ?? (JSON.parse(row.resource) as Attributes);
    resources.set(row.resource, resource);
    const events = JSON.parse(row.events) as StoredEvent[];
    return {
      traceId: row.traceId,
      spanId: row.spanId,
      parentId: row.parentId === NO_PARENT ? null : row.parentId,
      name: row.name,
      scope: row.scope,
      kind: row.kind,
      startUs: row.start_us,
      endUs: row.start_us + row.duration_us,
      failed: row.failed,
      attributes: JSON.parse(row.attributes) as Attributes,
      removed: JSON.parse(row.removed) as Span["removed"],
      droppedBySender: row.dropped_by_sender,
      events: events.map(([name, offsetUs, attributes]) => ({ name, timeUs: row.start_us + offsetUs, attributes })),
      resource,
    };
  });
}

/** With `cutsOfTraces`, only those that give turns. */
export const spansOfTraces = (
  db: Connections,
  traceIds: readonly string[],
  cutsUs: ReadonlyMap<string, number> = new Map(),
): Promise<Span[]> =>
  selectSpans(
    db,
    allOf([
      sql`trace IN (${traceIds.map(idBytes)})`,
      ...[...cutsUs].map(([traceId, cutUs]) => sql`trace != ${idBytes(traceId)} OR start_us < ${cutUs}`),
    ]),
  );

/** Without those past a trace's limit, so that an endless trace is never held whole. */
export const spansThatGiveTurns = async (db: Connections, traceIds: readonly string[]): Promise<Span[]> =>
  spansOfTraces(db, traceIds, await cutsOfTraces(db, traceIds));

/** For each trace with too many spans, the start from which they give no turns, as `withinTraceLimit` has it. */
export async function cutsOfTraces(db: Connections, traceIds: readonly string[]): Promise<Map<string, number>> {
  const long = await db.rows(
    z.object({ traceId: z.string() }),
    sql`SELECT lower(hex(trace)) AS traceId FROM spans WHERE trace IN (${traceIds.map(idBytes)})
        GROUP BY trace HAVING count() > ${LIMITS.spansPerTrace}`,
  );
  const cutsUs = new Map<string, number>();
  for (const { traceId } of long) {
    const [cut] = await db.rows(
      z.object({ start_us: z.number() }),
      sql`SELECT DISTINCT start_us, span FROM spans WHERE trace = ${idBytes(traceId)}
          ORDER BY start_us, span LIMIT 1 OFFSET ${LIMITS.spansPerTrace}`,
    );
    if (cut) cutsUs.set(traceId, cut.start_us);
  }
  return cutsUs;
}

const batchRow = z.object({ receivedMs: z.number(), batch: z.number(), spans: z.number() });
export type Batch = z.infer<typeof batchRow>;

/** Oldest first. */
export const batchesSince = (db: Connections, sinceMs: number): Promise<Batch[]> =>
  db.rows(
    batchRow,
    sql`SELECT toUnixTimestamp64Milli(received) AS receivedMs, batch, count() AS spans
        FROM spans WHERE received >= ${moment(sinceMs)} GROUP BY received, batch ORDER BY received, batch`,
  );

/** Null if fewer are there than were listed: another replica, which lags, has answered, or some were just erased. */
export async function spansOfBatches(
  db: Connections,
  batches: readonly Batch[],
  { index, count }: Shard,
): Promise<Span[] | null> {
  const times = batches.map((batch) => batch.receivedMs);
  const keys = batches.map(({ receivedMs, batch }) => sql`(${receivedMs}, ${batch})`);
  const inBatches = sql`received BETWEEN ${moment(least(times) ?? 0)} AND ${moment(greatest(times) ?? 0)}
    AND (toUnixTimestamp64Milli(received), batch) IN (${keys})`;
  const listed = sum(batches.map((batch) => batch.spans));
  // As `ownsTrace` has it.
  const isOwn =
    count === 1 ? raw("true") : sql`reinterpretAsUInt32(reverse(substring(trace, 13, 4))) % ${count} = ${index}`;
  const { stored, own } =
    count === 1
      ? { stored: listed, own: listed }
      : await db.one(
          z.object({ stored: z.number(), own: z.number() }),
          sql`SELECT count() AS stored, countIf(${isOwn}) AS own FROM spans WHERE ${inBatches}`,
        );
  if (stored < listed) return null;
  const spans = await selectSpans(db, sql`${inBatches} AND ${isOwn}`);
  return spans.length < own ? null : spans;
}

export async function traceIdsAfter(db: Connections, traceId: string | null, limit: number): Promise<string[]> {
  const after = traceId === null ? raw("true") : sql`trace > ${idBytes(traceId)}`;
  const rows = await db.rows(
    z.object({ traceId: z.string() }),
    sql`SELECT lower(hex(trace)) AS traceId FROM (SELECT DISTINCT trace FROM spans WHERE ${after} ORDER BY trace LIMIT ${limit})`,
  );
  return rows.map((row) => row.traceId);
}

/** The commonest names among a sample of the stored spans. */
export const spanNames = (db: Connections): Promise<{ name: string; count: number }[]> =>
  db.rows(
    z.object({ name: z.string(), count: z.number() }),
    sql`SELECT name, count() AS count FROM (SELECT name FROM spans LIMIT 100000) GROUP BY name ORDER BY count DESC, name LIMIT 6`,
  );

/** When the newest span came, or null if there is none. */
export async function lastReceivedMs(db: Connections): Promise<number | null> {
  const query = sql`SELECT toUnixTimestamp64Milli(maxOrNull(received)) AS lastMs FROM spans`;
  return (await db.one(z.object({ lastMs: z.number().nullable() }), query)).lastMs;
}
