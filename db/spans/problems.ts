import { problemSchema, type Problem } from "../../lib/spans/problems";
import type { Connections } from "../clickhouse/connections";
import { sql } from "../clickhouse/sql";

export const insertProblems = (db: Connections, problems: readonly Problem[], atMs: number): Promise<void> =>
  db.insert(
    "problems",
    ["at_ms", "reason", "times", "spans", "example"],
    problems.map(({ reason, times, spans, example }) => [atMs, reason, times, spans, example.toWellFormed()]),
  );

export const problemsSince = (db: Connections, sinceMs: number): Promise<Problem[]> =>
  db.rows(
    problemSchema,
    sql`SELECT reason, sum(times) AS times, sum(spans) AS spans, argMax(example, at_ms) AS example
        FROM problems WHERE at_ms >= ${sinceMs} GROUP BY reason ORDER BY reason`,
  );
