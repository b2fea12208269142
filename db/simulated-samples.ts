import { SIMULATED } from "../lib/engines/catalogue";
import type { Connections } from "./connections";
import { mutate } from "./mutations";
import type { Database } from "./pools";
import { hasRows } from "./rows";
import { raw, sql } from "./sql";

export const holdsSimulatedSamples = (db: Connections): Promise<boolean> =>
  hasRows(db, sql`engine_samples WHERE simulated = 1`);

export async function removeSimulatedSamples(db: Database): Promise<void> {
  await mutate(db, { table: "engine_pushes", where: sql`position(content, ${`"name":"${SIMULATED}"`}) > 0` });
  await mutate(db, { table: "engine_samples", where: raw("simulated = 1") });
}
