import { SIMULATED } from "../../lib/engines/catalogue";
import type { Connections } from "../clickhouse/connections";
import type { Database } from "../clickhouse/pools";
import { hasRows } from "../clickhouse/rows";
import { raw, sql } from "../clickhouse/sql";
import { mutate } from "../upkeep/mutations";

export const holdsSimulatedSamples = (db: Connections): Promise<boolean> =>
  hasRows(db, sql`engine_samples WHERE simulated = 1`);

export async function removeSimulatedSamples(db: Database): Promise<void> {
  await mutate(db, { table: "engine_pushes", where: sql`position(content, ${`"name":"${SIMULATED}"`}) > 0` });
  await mutate(db, { table: "engine_samples", where: raw("simulated = 1") });
}
