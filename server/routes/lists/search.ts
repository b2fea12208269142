import type { z } from "zod";
import { lookupHits, type ListFilter, type Search } from "../../../db/queries/lists/search";
import { countListed } from "../../../db/queries/lists/turns";
import { lookupHashes } from "../../../db/spans/lookup-secrets";
import { spansThatGiveTurns } from "../../../db/spans/spans";
import { filterFrom, type filterQuery } from "../../../lib/api/filter";
import type { HiddenMatches } from "../../../lib/api/list-routes";
import { callsWithHash } from "../../../lib/lists/calls-with-hash";
import { searchedSpellings } from "../../../lib/spans/lookup";
import type { ApiParts } from "../../http/parts";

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

export const listFilterFrom = async (
  parts: ApiParts,
  query: z.infer<typeof filterQuery> & { search?: string },
): Promise<ListFilter> => ({
  ...filterFrom(query),
  search: query.search ? await searchFor(parts, query.search) : undefined,
});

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
