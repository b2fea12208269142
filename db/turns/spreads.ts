// Percentiles and time buckets, the same way in every query.
import { z } from "zod";
import type { Spread } from "../../lib/base/percentile";
import { raw, sql, type Sql } from "../clickhouse/sql";

// Only the weighted function gives the nearest rank: quantileExact is one too high when n × p is whole,
// and the others sample or drop the worst values.
export const ranks = (form: string): string => `quantilesExactWeighted${form}(0.5, 0.95, 0.99, 1)`;
export const p99 = (form: string): string => `quantileExactWeighted${form}(0.99)`;

export const spread = (value: Sql): Sql => sql`arrayConcat([toInt64(count(${value}))], ${raw(ranks(""))}(${value}, 1))`;

export const spreadColumn = z.array(z.number()).transform(([count = 0, ...values]): Spread => {
  const [p50 = null, p95 = null, p99 = null, max = null] = count > 0 ? values : [];
  return { count, p50, p95, p99, max };
});

export const bucketStart = (bucketMs: number): Sql => sql`at_ms - positiveModulo(at_ms, ${bucketMs})`;
