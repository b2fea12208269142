import { z } from "zod";
import type { TurnFilter } from "../../lib/api/filter";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import type { Connections } from "../clickhouse/connections";
import { sql } from "../clickhouse/sql";
import { figuresOf } from "../rollups/figures";

const extentRow = z.object({
  firstMs: z.number().nullable(),
  lastMs: z.number().nullable(),
  simulated: z.number(),
  services: z.array(z.string()),
});

/** When the matching turns begin and end, whose they are, and how many of them are simulated. */
export const extentOf = (db: Connections, filter: TurnFilter): Promise<z.infer<typeof extentRow>> =>
  figuresOf(
    db,
    filter,
    extentRow,
    (figures) => sql`${figures.firstMs()} AS firstMs, ${figures.lastMs()} AS lastMs,
      ${figures.count("simulated")} AS simulated, arraySlice(${figures.services()}, 1, 1000) AS services`,
  );

/** Naming the dimension lets test calls in, and the empty value keeps the other calls. */
export const ANY_CALL: [string, string[]] = [TEST_CALL_DIMENSION, ["true", ""]];

export const isStoredValue = async (db: Connections, name: string, value: string): Promise<boolean> =>
  (await extentOf(db, { dimensions: [[name, [value]]] })).lastMs !== null ||
  (await extentOf(db, { dimensions: [[name, [value]], ANY_CALL] })).lastMs !== null;
