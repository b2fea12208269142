import { z } from "zod";
import type { TurnFilter } from "../../lib/api/filter";
import { coverageFrom, coverageSchema, type Coverage } from "../../lib/overview/coverage";
import type { Connections } from "../clickhouse/connections";
import { raw, sql, type Sql } from "../clickhouse/sql";
import { figuresOf, type Figures } from "../rollups/figures";

export const coverageColumn = coverageSchema.omit({ utterances: true }).transform(coverageFrom);

/** What `coverageColumn` reads. */
export const selectCoverage = (figures: Figures): Sql => sql`map(
  'measured', ${figures.of({ ofTurns: raw("count(latency_ms)"), ofRollups: raw("sumArray(by_latency.values)"), joinedBy: "sum" })},
  'noAudio', ${figures.count("noAudio")}, 'unmeasured', ${figures.count("unmeasured")})`;

export async function loadCoverage(db: Connections, filter: TurnFilter): Promise<Coverage> {
  const row = z.object({ coverage: coverageColumn });
  return (await figuresOf(db, filter, row, (figures) => sql`${selectCoverage(figures)} AS coverage`)).coverage;
}
