import type { ReactNode } from "react";
import type { Breakdown } from "../lib/figures/breakdown";
import { TURNS_FOR_P99 } from "../lib/figures/percentile";
import { ratio, type Summary } from "../lib/figures/summary";
import { countOf, formatCount, formatMs, formatShare } from "../lib/wording";
import { Tile, Tiles } from "./panel";

export function HeadlineTiles({ summary, breakdown }: { summary: Summary; breakdown: Breakdown }): ReactNode {
  const { latencyMs, turnTaking, overlaps } = summary;
  const { budget, overBudget, userTurns } = breakdown;
  const latency = (ms: number | null) => ({
    value: ms === null ? null : formatMs(ms),
    tone: ms !== null && ms > budget.totalMs ? ("bad" as const) : undefined,
  });
  const share = (part: number | null): string | null => (part === null ? null : formatShare(part));
  const measured = countOf(latencyMs.count, "turn");
  return (
    <Tiles>
      <Tile label="P50" {...latency(latencyMs.p50)}>
        {formatCount(latencyMs.count)} of {countOf(userTurns, "user turn")} measured
      </Tile>
      <Tile label="P95" {...latency(latencyMs.p95)}>
        of {measured}
      </Tile>
      <Tile label="P99" {...latency(latencyMs.p99)}>
        {latencyMs.count > 0 && latencyMs.count < TURNS_FOR_P99 ? `the slowest of only ${measured}` : `of ${measured}`}
      </Tile>
      <Tile label="Over budget" value={share(ratio(overBudget, latencyMs.count))}>
        {countOf(overBudget, "turn")} over {formatMs(budget.totalMs)}
      </Tile>
      <Tile label="Turn-taking accuracy" value={share(turnTaking.accuracy)}>
        of {countOf(turnTaking.judged, "judged turn")}
      </Tile>
      <Tile label="Barge-in rate" value={share(overlaps.bargeInRate)}>
        of {countOf(overlaps.answers, "answer")}
      </Tile>
    </Tiles>
  );
}
