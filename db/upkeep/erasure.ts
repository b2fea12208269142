// Finds one conversation in every table.
import { z } from "zod";
import { groupBy } from "../../lib/base/collections";
import type { Settings } from "../../lib/settings";
import { CONVERSATION_ID_KEYS, spansOfConversation } from "../../lib/spans/erasure";
import { identifier } from "../clickhouse/layout";
import type { Database } from "../clickhouse/pools";
import { anyOf, idBytes, raw, sql, type Sql } from "../clickhouse/sql";
import { spansOfTraces } from "../spans/spans";
import { TURN_ID } from "../turns/rows";
import type { Change } from "./mutations";
import { hasTrace, isRollup, tablesOf, type Table } from "./tables";

const TRACE_HEX = raw("lower(hex(trace))");
const TRACES_PER_LOAD = 50;

export interface Erasure {
  spans: Change;
  turns: Change;
  /** In all other tables. */
  mentions: Change[];
}

const inTraces = (traceIds: readonly string[]): Sql =>
  traceIds.length > 0 ? sql`trace IN (${traceIds.map(idBytes)})` : raw("false");

/** Spans are searched too, which reads them all: a trace may have no turn, or none yet. */
async function tracesThatMention(db: Database, id: string): Promise<string[]> {
  const named = (column: Sql): Sql[] =>
    CONVERSATION_ID_KEYS.map((key) => sql`JSONExtractString(${column}, ${key}) = ${id}`);
  const mentions = (column: Sql): Sql =>
    sql`position(${column}, ${JSON.stringify(id).slice(1, -1)}) > 0 AND (${anyOf(named(column))})`;
  const isTheTrace = inTraces(/^[0-9a-f]{32}$/.test(id) ? [id] : []);
  let lines = "";
  for await (const piece of db.stream(sql`SELECT DISTINCT ${TRACE_HEX} FROM (
      SELECT trace FROM turns WHERE conversation_id = ${id} UNION ALL
      SELECT trace FROM spans WHERE ${anyOf([mentions(raw("attributes")), mentions(raw("resource")), isTheTrace])})`))
    lines += piece;
  return lines.match(/[0-9a-f]{32}/g) ?? [];
}

export async function findConversation(db: Database, id: string, settings: Settings): Promise<Erasure> {
  const traceIds = await tracesThatMention(db, id);
  const [wholeTraces, ownTurnIds, spansInShared]: [string[], string[], Sql[]] = [[], [], []];
  while (traceIds.length > 0) {
    const these = traceIds.splice(0, TRACES_PER_LOAD);
    const spans = groupBy(await spansOfTraces(db.upkeep, these), (span) => span.traceId);
    const turns = await db.upkeep.rows(
      z.object({ traceId: z.string(), turnId: z.string(), isOwn: z.boolean() }),
      sql`SELECT ${TRACE_HEX} AS traceId, ${TURN_ID} AS turnId, toBool(conversation_id = ${id}) AS isOwn
          FROM turns FINAL WHERE NOT deleted AND ${inTraces(these)}`,
    );
    for (const traceId of these) {
      const ofTrace = spans.get(traceId) ?? [];
      const own = spansOfConversation(ofTrace, id, settings);
      const itsTurns = turns.filter((turn) => turn.traceId === traceId);
      if (own.length === ofTrace.length && itsTurns.every(({ isOwn }) => isOwn)) {
        wholeTraces.push(traceId);
        continue;
      }
      ownTurnIds.push(...itsTurns.filter(({ isOwn }) => isOwn).map(({ turnId }) => turnId));
      const packedIds = [...new Set(own.map((span) => span.spanId))].join(" ");
      if (packedIds) spansInShared.push(sql`${inTraces([traceId])} AND position(${packedIds}, lower(hex(span))) > 0`);
    }
  }

  const ownTurns = ownTurnIds.length > 0 ? [sql`${TURN_ID} IN (${ownTurnIds})`] : [];
  const others = (await tablesOf(db)).filter(({ name }) => name !== "spans" && name !== "turns");
  return {
    spans: { table: "spans", where: anyOf([inTraces(wholeTraces), ...spansInShared]) },
    turns: { table: "turns", where: anyOf([inTraces(wholeTraces), sql`conversation_id = ${id}`, ...ownTurns]) },
    mentions: others.flatMap((table) => mentionsIn(table, id, wholeTraces, ownTurnIds)),
  };
}

/** The columns of free text or JSON, where a link to a turn or a message about a trace can lie. */
const textColumnsOf = ({ name, columns }: Table): string[] =>
  isRollup(name)
    ? []
    : columns
        .filter(({ type, kind, isKey }) => /^(Nullable\()?String/.test(type) && kind !== "EPHEMERAL" && !isKey)
        .map((column) => column.name);

/** A row about a trace goes. A row that only points at one, such as an incident, stays, with the id blanked. */
function mentionsIn(table: Table, id: string, wholeTraces: string[], turnIds: string[]): Change[] {
  if (hasTrace(table)) return [{ table: table.name, where: inTraces(wholeTraces) }];
  const hexIds = [...wholeTraces, ...turnIds].join("|");
  if (hexIds === "") return [];
  const field = (value: string): string => `"conversationId":${JSON.stringify(value)}`;
  return textColumnsOf(table).map((name) => {
    const column = identifier(name);
    const blanked = sql`replaceAll(replaceRegexpAll(${column}, ${hexIds}, ${"0".repeat(32)}), ${field(id)}, ${field("")})`;
    return {
      table: table.name,
      where: sql`ifNull(${blanked} != ${column}, false)`,
      set: [sql`${column} = ${blanked}`],
    };
  });
}

/** ClickHouse sets damaged parts aside, where no statement reaches their rows. */
export const detachedParts = async ({ upkeep, layout }: Database): Promise<number> =>
  (
    await upkeep.one(
      z.object({ parts: z.number() }),
      sql`SELECT count() AS parts FROM ${layout.system("detached_parts")} WHERE database = ${layout.database}`,
    )
  ).parts;
