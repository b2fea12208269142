// Which latency differs between two groups, and the stage that moved it.
import { blamedStage } from "../changes/signal";
import { STAGES, type Stage } from "../turns/turn";
import type { Row } from "./comparison";
import { metricOf, type MetricName } from "./metrics";

/** With very many calls even a trivial difference is clear, so the headline needs this much. */
const LEAST = { ms: 20, share: 0.03 };
const LATENCIES: MetricName[] = ["latencyP50", "latencyP95", "latencyP99", "answerP50", "answerP95"];

const sizeOf = ({ difference }: Row): number => Math.abs(difference.value ?? 0);
const isNoticed = (row: Row): boolean => sizeOf(row) >= Math.max(LEAST.ms, LEAST.share * (row.baseline.value ?? 0));

/** The lowest percentile that is clearly worse, or clearly better. */
export const movedLatency = (rows: readonly Row[], verdict: "worse" | "better"): Row | undefined =>
  LATENCIES.flatMap((name) => rows.filter(({ metric }) => metric === name)).find(
    (row) => row.verdict === verdict && isNoticed(row),
  );

/** The stage that clearly moved most in the same way. A median answers for a median, and a tail for a tail. */
export function movedStage(rows: readonly Row[], latency: Row): { stage: Stage; row: Row } | undefined {
  const { rank = 0.5, measure } = metricOf(latency.metric);
  const moved = rows
    .flatMap((row) => {
      const stage = STAGES.find((one) => one === metricOf(row.metric).measure);
      const isSameWay = (row.difference.value ?? 0) * (latency.difference.value ?? 0) > 0;
      return stage && isSameWay && (row.verdict === latency.verdict || row.verdict === "too_few_calls")
        ? [{ stage: blamedStage(stage), row }]
        : [];
    })
    // A stage that few turns have cannot move the median, however far it moves.
    .filter(({ row }) => measure === "answer" || row.candidate.turns >= ((1 - rank) / 2) * latency.candidate.turns)
    .filter(({ row }) => sizeOf(row) >= sizeOf(latency) / 4)
    .sort((a, b) => sizeOf(b.row) - sizeOf(a.row));
  const clear = moved.filter(({ row }) => row.verdict === latency.verdict);
  // A stage that few turns have has too few for an interval, and may still be all of the difference.
  const likely = moved.find(({ row }) => rank > 0.5 && sizeOf(row) >= (2 * sizeOf(latency)) / 3);
  const clearest = clear.find(({ row }) => rank > 0.5 || metricOf(row.metric).rank === 0.5) ?? clear[0];
  const isDwarfed =
    likely && clearest && likely.stage !== clearest.stage && sizeOf(likely.row) > 2 * sizeOf(clearest.row);
  return isDwarfed ? likely : (clearest ?? likely);
}
