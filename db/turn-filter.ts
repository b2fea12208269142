import type { TurnFilter } from "../lib/api/filter";
import { allOf, raw, sql, type Sql } from "./sql";

/** The current turns that match, as a FROM and WHERE clause. PREWHERE would bring back replaced versions. */
export function matchingTurns({ fromMs, toMs, conversationId, outcomes, dimensions }: TurnFilter, ...more: Sql[]): Sql {
  const conditions = [raw("NOT deleted"), ...more];
  if (fromMs !== undefined) conditions.push(sql`at_ms >= ${fromMs}`);
  if (toMs !== undefined) conditions.push(sql`at_ms < ${toMs}`);
  if (conversationId !== undefined) conditions.push(sql`conversation_id = ${conversationId}`);
  if (outcomes !== undefined) conditions.push(sql`outcome IN (${outcomes})`);
  for (const [name, values] of dimensions ?? []) {
    conditions.push(sql`${name === "source" ? raw("source") : sql`dimensions[${name}]`} IN (${values})`);
  }
  return sql`FROM turns FINAL WHERE ${allOf(conditions)}`;
}
