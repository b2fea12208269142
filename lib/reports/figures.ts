// A service's figures beside those of the period before.
import type { Row } from "../analysis/comparison";
import { recordOf } from "../base/collections";
import { ratio, type Summary } from "../overview/summary";
import { FIGURE_NAMES, type FigureName, type ServiceReport } from "./report";

export const FIGURE_LABELS: Record<FigureName, string> = {
  latencyP50: "Latency P50",
  latencyP95: "Latency P95",
  latencyP99: "Latency P99",
  noAudio: "No audio",
  accuracy: "Accuracy",
  bargeInRate: "Barge-in rate",
};

export const isLatency = (name: FigureName): boolean => name.startsWith("latency");

export const readFigures = ({
  latencyMs,
  coverage,
  turnTaking,
  overlaps,
}: Summary): Record<FigureName, number | null> => ({
  latencyP50: latencyMs.p50,
  latencyP95: latencyMs.p95,
  latencyP99: latencyMs.p99,
  // A source that knows no outcomes may not see a missing answer, so its lack of them is no 0%.
  noAudio:
    turnTaking.judged + coverage.noAudio > 0 ? ratio(coverage.noAudio, coverage.measured + coverage.noAudio) : null,
  accuracy: turnTaking.accuracy,
  bargeInRate: overlaps.bargeInRate,
});

/** The values are the summaries', which are exact. A comparison may read only a sample, so it gives just the verdicts. */
export function compareFigures(
  summary: Summary,
  summaryBefore: Summary,
  verdicts: readonly { metric: string; verdict: Row["verdict"] }[],
): ServiceReport["figures"] {
  const [values, valuesBefore] = [readFigures(summary), readFigures(summaryBefore)];
  return recordOf(FIGURE_NAMES, (name) => {
    const [value, before] = [values[name], valuesBefore[name]];
    const verdict = value === null || before === null ? undefined : verdicts.find(({ metric }) => metric === name);
    return { value, before, verdict: verdict?.verdict ?? "not_reported" };
  });
}
