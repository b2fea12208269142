import { z } from "zod";
import { SIMULATED } from "../lib/engines/catalogue";
import type { Connections } from "./connections";
import type { Database } from "./database";
import { mutate } from "./mutations";
import { raw, sql } from "./sql";

export const holdsSimulatedSamples = async (db: Connections): Promise<boolean> =>
  (await db.rows(z.unknown(), sql`SELECT 1 FROM engine_samples WHERE simulated = 1 LIMIT 1`)).length > 0;

export async function removeSimulatedSamples(db: Database): Promise<void> {
  await mutate(db, { table: "engine_pushes", where: sql`position(content, ${`"name":"${SIMULATED}"`}) > 0` });
  await mutate(db, { table: "engine_samples", where: raw("simulated = 1") });
}
