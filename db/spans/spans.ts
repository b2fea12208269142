import { randomInt } from "node:crypto";
import { z } from "zod";
import { greatest, least, sum } from "../../lib/base/collections";
import { LIMITS } from "../../lib/limits";
import type { Shard } from "../../lib/spans/shard";
import type { Span } from "../../lib/spans/span";
import type { Connections } from "../clickhouse/connections";
import { allOf, idBytes, moment, raw, sql, type Sql } from "../clickhouse/sql";
import { linesOf, parseLine, ROW_COLUMNS, ROW_TEXT, type SpanRows } from "./rows";

/** Tells apart the inserts of one millisecond. A writer keeps its own, which then takes no room on disk. */
export const newBatchId = (): number => randomInt(2 ** 32);

/** Stores spans as one batch, which is on disk when this resolves. */
export function insertSpans(db: Connections, rows: SpanRows, receivedMs: number, batch = newBatchId()): Promise<void> {
  const stamp = `["${new Date(receivedMs).toISOString().slice(0, -1).replace("T", " ")}",${batch},`;
  const text = stamp + rows.text.slice(1).replaceAll("\n[", `\n${stamp}`);
  return db.insertLines("spans", ["received", "batch", ...ROW_COLUMNS], rows.count > 0 ? [text] : []);
}

/** `rest` is what follows WHERE. */
async function selectRows(db: Connections, rest: Sql): Promise<SpanRows> {
  const text = (await db.text(sql`SELECT ${ROW_TEXT} FROM spans WHERE ${rest}`)).slice(0, -1);
  return { text, count: linesOf(text).length };
}

const ofTraces = (traceIds: readonly string[]): Sql => sql`trace IN (${traceIds.map(idBytes)})`;

export const spansOfTraces = async (db: Connections, traceIds: readonly string[]): Promise<Span[]> =>
  linesOf((await selectRows(db, ofTraces(traceIds))).text).map(parseLine);

/** Without those past a trace's limit, so that an endless trace is never held whole. */
export async function rowsThatGiveTurns(
  db: Connections,
  traceIds: readonly string[],
): Promise<{ rows: string; cutsUs: Map<string, number> }> {
  const { text, count } = await selectRows(db, sql`${ofTraces(traceIds)} LIMIT ${LIMITS.spansPerTrace + 1}`);
  if (count <= LIMITS.spansPerTrace) return { rows: text, cutsUs: new Map() };
  const cutsUs = await cutsOfTraces(db, traceIds);
  const beforeCuts = [...cutsUs].map(([traceId, cutUs]) => sql`trace != ${idBytes(traceId)} OR start_us < ${cutUs}`);
  return { rows: (await selectRows(db, allOf([ofTraces(traceIds), ...beforeCuts]))).text, cutsUs };
}

export const spansThatGiveTurns = async (db: Connections, traceIds: readonly string[]): Promise<Span[]> =>
  linesOf((await rowsThatGiveTurns(db, traceIds)).rows).map(parseLine);

/** For each trace with too many spans, the start from which they give no turns, as `withinTraceLimit` has it. */
async function cutsOfTraces(db: Connections, traceIds: readonly string[]): Promise<Map<string, number>> {
  const long = await db.rows(
    z.object({ traceId: z.string() }),
    sql`SELECT lower(hex(trace)) AS traceId FROM spans WHERE ${ofTraces(traceIds)}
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
export async function rowsOfBatches(
  db: Connections,
  batches: readonly Batch[],
  { index, count }: Shard,
): Promise<SpanRows | null> {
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
  const rows = await selectRows(db, sql`${inBatches} AND ${isOwn}`);
  return rows.count < own ? null : rows;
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
