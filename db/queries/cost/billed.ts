import type { z } from "zod";
import { billedSchema } from "../../../lib/api/cost-routes";
import type { TurnFilter } from "../../../lib/api/filter";
import type { Connections } from "../../clickhouse/connections";
import { raw, sql } from "../../clickhouse/sql";
import { matchingTurns } from "../../turns/filter";
import { SERVICE } from "../../turns/per-service";

export const billedByService = (db: Connections, filter: TurnFilter): Promise<z.infer<typeof billedSchema>[]> =>
  db.rows(
    billedSchema,
    sql`SELECT ${SERVICE} AS service, count() AS calls, round(sum(assumeNotNull(billed_usd)), 6) AS usd
        ${matchingTurns(filter, raw("billed_usd IS NOT NULL"))} GROUP BY service ORDER BY usd DESC, service LIMIT 200`,
  );
