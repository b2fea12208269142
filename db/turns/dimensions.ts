import { z } from "zod";
import type { TurnFilter } from "../../lib/api/filter";
import type { ReplyOf } from "../../lib/api/routes";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import type { Connections } from "../clickhouse/connections";
import { raw, sql } from "../clickhouse/sql";
import { selectFigures, planRead } from "../rollups/figures";
import { FIRST_MS_BY_VERSION } from "../rollups/measures";
import { COMPUTED_DIMENSIONS, IS_TEST_CALL, matchingTurns, ofSameServices, takesTestCalls } from "./filter";
import { SERVICE } from "./per-service";

const MOST_VALUES = 50;
const MOST_RELEASES = 100;

/** Each dimension of the matching turns, with its commonest values. Turns with the same ones are counted first. */
export async function dimensionValues(
  db: Connections,
  filter: TurnFilter,
): Promise<ReplyOf<"dimensions">["dimensions"]> {
  const row = z.object({
    name: z.string(),
    distinctValues: z.number(),
    common: z.array(z.object({ value: z.string(), turns: z.number() })),
  });
  // Test calls that are left out are still offered, or nothing would lead to them.
  const testCalls = takesTestCalls(filter)
    ? raw("")
    : sql`UNION ALL SELECT [(${TEST_CALL_DIMENSION}, 'true')], count()
        ${matchingTurns({ ...filter, withTestCalls: true }, IS_TEST_CALL)} HAVING count() > 0`;
  const rows = await db.rows(
    row,
    sql`SELECT name, count() AS distinctValues,
          CAST(arraySlice(arraySort(it -> (-it.2, it.1), groupArray((value, matched))), 1, ${MOST_VALUES}),
            'Array(Tuple(value String, turns UInt64))') AS common
        FROM (
          SELECT (arrayJoin(pairs) AS pair).1 AS name, pair.2 AS value, sum(alike) AS matched FROM (
            SELECT arrayZip(any(dimensions.keys), any(dimensions.values)) AS pairs, count() AS alike
            ${matchingTurns(filter)} GROUP BY dimension_set
            UNION ALL
            SELECT ${COMPUTED_DIMENSIONS}, count() ${matchingTurns(filter)} GROUP BY source, turn_index
            ${testCalls}
          ) GROUP BY name, value
        ) GROUP BY name ORDER BY name LIMIT 500`,
  );
  return rows.map(({ common, ...dimension }) => ({ ...dimension, values: common }));
}

/** The names of the dimensions that any stored turn has. */
export async function storedDimensionNames(db: Connections): Promise<string[]> {
  const query = sql`SELECT DISTINCT toString(arrayJoin(mapKeys(dimensions))) AS name FROM turns LIMIT 10000`;
  return (await db.rows(z.object({ name: z.string() }), query)).map(({ name }) => name);
}

/** When each version was first seen, but for a service's first, which replaced nothing. */
export async function releasesIn(db: Connections, filter: TurnFilter): Promise<ReplyOf<"releases">["releases"]> {
  const firstsOfServices = selectFigures(await planRead(db, ofSameServices(filter)), {
    groupBy: SERVICE,
    columns: (figures) =>
      sql`${figures.of({ ofTurns: FIRST_MS_BY_VERSION, ofRollups: raw("minMap(first_ms_by_version)"), joinedBy: "minMap" })} AS firsts`,
  });
  const rows = await db.rows(
    z.object({ service: z.string(), release: z.string(), firstMs: z.number() }),
    sql`SELECT grouped AS service, release, firstMs FROM (${firstsOfServices})
        ARRAY JOIN mapKeys(firsts) AS release, mapValues(firsts) AS firstMs
        WHERE release != '' AND firstMs > arrayMin(mapValues(firsts))
          AND firstMs >= ${filter.fromMs ?? Number.MIN_SAFE_INTEGER} AND firstMs < ${filter.toMs ?? Number.MAX_SAFE_INTEGER}
        ORDER BY firstMs DESC, service LIMIT ${MOST_RELEASES}`,
  );
  return rows
    .reverse()
    .map(({ service, release, firstMs }) => ({ service, version: release, at: new Date(firstMs).toISOString() }));
}
