import { z } from "zod";
import type { Connections } from "./connections";
import { sql, type Sql } from "./sql";

/** Epoch milliseconds, read as the ISO 8601 time that the API gives. */
export const timeColumn = z.number().transform((ms) => new Date(ms).toISOString());

/** `from` is what follows FROM: a table or a subquery, and any condition. */
export const hasRows = async (db: Connections, from: Sql): Promise<boolean> =>
  (await db.rows(z.unknown(), sql`SELECT 1 FROM ${from} LIMIT 1`)).length > 0;
