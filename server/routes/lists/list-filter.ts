import type { z } from "zod";
import { callHasBadOutcome, isOverBudget } from "../../../db/queries/lists/conditions";
import { lookupHits, type ListFilter, type Search } from "../../../db/queries/lists/search";
import { countListed } from "../../../db/queries/lists/turns";
import { indicatorSql } from "../../../db/queries/slo/counts";
import { isOfCallInTier } from "../../../db/queries/turn-taking/call-tiers";
import { lookupHashes } from "../../../db/spans/lookup-secrets";
import { spansThatGiveTurns } from "../../../db/spans/spans";
import { takesTestCalls, turnCondition } from "../../../db/turns/filter";
import { dimensionsOf } from "../../../lib/alerts/subject";
import { filterFrom } from "../../../lib/api/filter";
import type { HiddenMatches, listQuery } from "../../../lib/api/list-routes";
import { callsWithHash } from "../../../lib/lists/calls-with-hash";
import { searchedSpellings } from "../../../lib/spans/lookup";
import type { ApiParts } from "../../http/parts";
import { loadBudgets } from "../budget/budgets";
import { sloNamed } from "../slo/handlers";

/** A known lookup key goes to ClickHouse only as hashes, so it cannot reach a query log or an error message. */
async function searchFor({ db, settings }: ApiParts, text: string): Promise<Search> {
  const hashes = (await lookupHashes(db)).flatMap((hash) => searchedSpellings(text).map(hash));
  const hits = hashes.length > 0 ? await lookupHits(db, hashes) : undefined;
  if (!hits?.traces) return { text, ownDimensions: Object.keys(settings.dimensions) };
  const callsInSharedTraces: string[] = [];
  for (const traceId of hits.shared)
    callsInSharedTraces.push(...callsWithHash(await spansThatGiveTurns(db, [traceId]), hashes, settings));
  return { hashes, callsInSharedTraces };
}

export async function listFilterFrom(parts: ApiParts, query: z.infer<typeof listQuery>): Promise<ListFilter> {
  const { search, overBudget, badForSlo, medianTier, slowestTier } = query;
  const filter = filterFrom(query);
  const further: NonNullable<ListFilter["further"]> = [];
  if (overBudget) further.push(isOverBudget(overBudget, (await loadBudgets(parts, query.budget)).totalsMs));
  if (query.callHasBadOutcome !== undefined) further.push(callHasBadOutcome(query.callHasBadOutcome));
  if (medianTier) further.push(isOfCallInTier(filter, "median", medianTier));
  if (slowestTier) further.push(isOfCallInTier(filter, "slowest", slowestTier));
  if (badForSlo !== undefined) {
    const slo = await sloNamed(parts, badForSlo);
    const ofSlo = { dimensions: dimensionsOf(slo.filter) };
    if (takesTestCalls(ofSlo)) filter.withTestCalls = true;
    further.push(turnCondition(ofSlo), indicatorSql(slo.indicator).isBad);
  }
  return { ...filter, further, search: search ? await searchFor(parts, search) : undefined };
}

/** What a search, or a call's id, would find but for the range and the other filters. */
export async function hiddenMatches(
  { db }: ApiParts,
  filter: ListFilter,
  unit: "turns" | "calls",
): Promise<HiddenMatches> {
  const { search, conversationId } = filter;
  if (!search && conversationId === undefined) return null;
  const counts = await countListed(db, { search, conversationId }, filter, unit);
  return { byRange: counts.atAnyTime - counts.listed, byFilters: counts.found - counts.atAnyTime };
}
