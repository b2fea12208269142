import { z } from "zod";
import type { TurnFilter } from "../../lib/api/filter";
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
