import { z } from "zod";
import type { TurnFilter } from "../../../lib/api/filter";
import type { ReplyOf } from "../../../lib/api/routes";
import { groupBy } from "../../../lib/base/collections";
import type { Connections } from "../../clickhouse/connections";
import { sql } from "../../clickhouse/sql";
import { dimensionOf, matchingTurns, ofSameServices, turnCondition } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";

type Pair = ReplyOf<"likelyPairs">["pairs"][number];

const OFTEN_COMPARED = ["architecture", "llmModel", "asrProvider", "ttsProvider", "region", "transport"];

/** The newest release and the one before it in the same service, if both have matching turns. */
async function latestReleases(db: Connections, filter: TurnFilter): Promise<Pair[]> {
  const releases = await db.rows(
    z.object({ service: z.string(), release: z.string() }),
    sql`SELECT ${SERVICE} AS service, dimensions['version'] AS release
        ${matchingTurns({ ...ofSameServices(filter), isSampled: filter.isSampled })}
        GROUP BY service, release HAVING release != '' AND countIf(${turnCondition(filter)}) > 0
        ORDER BY min(at_ms) DESC LIMIT 1000`,
  );
  const services = [...groupBy(releases, ({ service }) => service)];
  const [candidate, baseline] = services.find(([, own]) => own.length > 1)?.[1].map(({ release }) => release) ?? [];
  if (candidate === undefined || baseline === undefined) return [];
  // A service that ran only one of the two would be counted on one side alone.
  const having = (count: number): string[] =>
    services
      .filter(([, own]) => own.filter(({ release }) => release === candidate || release === baseline).length === count)
      .map(([service]) => service);
  return [{ name: "version", baseline, candidate, services: having(1).length > 0 ? having(2) : null }];
}

export async function likelyPairs(db: Connections, filter: TurnFilter): Promise<Pair[]> {
  const values = await db.rows(
    z.object({ name: z.string(), value: z.string() }),
    sql`SELECT (arrayJoin([${OFTEN_COMPARED.map((name) => sql`(${name}, ${dimensionOf(name)})`)}]) AS pair).1 AS name,
          pair.2 AS value
        ${matchingTurns(filter)} GROUP BY name, value HAVING value != '' ORDER BY count() DESC, value LIMIT 2 BY name`,
  );
  const commonest = OFTEN_COMPARED.flatMap((name): Pair[] => {
    const [baseline, candidate] = values.filter((row) => row.name === name).map((row) => row.value);
    return baseline !== undefined && candidate !== undefined ? [{ name, baseline, candidate, services: null }] : [];
  });
  return [...(await latestReleases(db, filter)), ...commonest];
}
