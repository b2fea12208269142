import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import { LOOKUP_ATTRIBUTE } from "../../../lib/spans/lookup";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql, type Sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { TURN_ID } from "../../turns/rows";

interface TextSearch {
  text: string;
  /** The names of the operator's own dimensions. Tags are searched too. */
  ownDimensions: string[];
}

interface LookupSearch {
  hashes: string[];
  /** Calls with such a hash that share their trace with other calls, which only their spans can tell. */
  callsInSharedTraces: string[];
}

export type Search = TextSearch | LookupSearch;
export type ListFilter = TurnFilter & { search?: Search; further?: Sql[] };

/** Anything shorter must match in full, since it is part of nearly everything. */
const SHORTEST_PART = 3;
/** Fewer hex digits turn up in other ids by chance. */
const PART_OF_AN_ID = /^[0-9a-f-]{8,}$/i;

const HASHES_OF_SPAN = raw(
  `JSONExtract(if(position(attributes, '${LOOKUP_ATTRIBUTE}') > 0, attributes, ''), '${LOOKUP_ATTRIBUTE}', 'Array(String)')`,
);

const tracesWith = (hashes: readonly string[]): Sql =>
  sql`${matchingTurns({ withTestCalls: true }, sql`trace IN (SELECT trace FROM spans WHERE hasAny(${HASHES_OF_SPAN}, [${hashes}]))`)}
      GROUP BY trace`;

const hitsRow = z.object({ traces: z.number(), shared: z.array(z.string()) });

/** How many traces have one of these hashes, and which of them hold more than one call. */
export const lookupHits = (db: Connections, hashes: readonly string[]): Promise<z.infer<typeof hitsRow>> =>
  db.one(
    hitsRow,
    sql`SELECT count() AS traces, groupArrayIf(lower(hex(trace)), calls > 1) AS shared
        FROM (SELECT trace, uniqExact(conversation_id) AS calls ${tracesWith(hashes)})`,
  );

function byLookup({ hashes, callsInSharedTraces }: LookupSearch): Sql {
  return sql`conversation_id IN (
    SELECT any(conversation_id) ${tracesWith(hashes)} HAVING uniqExact(conversation_id) = 1
    UNION ALL SELECT arrayJoin(CAST([${callsInSharedTraces}], 'Array(String)')))`;
}

function byText({ text, ownDimensions }: TextSearch): Sql {
  const matches = (value: Sql): Sql =>
    text.length < SHORTEST_PART
      ? sql`lowerUTF8(${value}) = lowerUTF8(${text})`
      : sql`positionCaseInsensitiveUTF8(${value}, ${text}) > 0`;
  const isOwn = sql`startsWith(label, 'tag.') OR has([${ownDimensions}], label)`;
  return sql`${matches(raw("conversation_id"))}
    OR arrayExists((label, held) -> (${isOwn}) AND ${matches(raw("held"))}, mapKeys(dimensions), mapValues(dimensions))
    OR ${PART_OF_AN_ID.test(text) ? matches(TURN_ID) : raw("false")}`;
}

const searchCondition = (search: Search | undefined): Sql =>
  !search ? raw("true") : "text" in search ? byText(search) : byLookup(search);

/** As `matchingTurns`, with the search, which finds test calls too. */
export const listedTurns = (filter: ListFilter, ...more: Sql[]): Sql =>
  matchingTurns(
    filter.search ? { ...filter, withTestCalls: true } : filter,
    searchCondition(filter.search),
    ...(filter.further ?? []),
    ...more,
  );
