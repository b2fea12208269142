import { z } from "zod";
import type { Release } from "../../lib/alerts/release";
import type { TurnFilter } from "../../lib/api/filter";
import type { Connections } from "../clickhouse/connections";
import { sql } from "../clickhouse/sql";
import { matchingTurns } from "../turns/filter";
import { SERVICE } from "../turns/per-service";

/** When each version of each service had its first and last matching turn. */
export const releaseSpans = (db: Connections, filter: TurnFilter): Promise<Release[]> =>
  db.rows(
    z.object({ service: z.string(), name: z.string(), firstMs: z.number(), lastMs: z.number() }),
    sql`SELECT ${SERVICE} AS service, dimensions['version'] AS name, min(at_ms) AS firstMs, max(at_ms) AS lastMs
        ${matchingTurns(filter)} GROUP BY service, name HAVING name != '' ORDER BY lastMs DESC LIMIT 1000`,
  );
