// A service's figures beside those of the period before, and what they come to in a sentence.
import type { Comparison, Row } from "../analysis/comparison";
import { latencyStanding } from "../analysis/comparison-wording";
import { metricOf } from "../analysis/metrics";
import { movedLatency } from "../analysis/moved-stage";
import { recordOf } from "../base/collections";
import { countOf, listOf } from "../base/wording";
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

const readFigures = ({ latencyMs, coverage, turnTaking, overlaps }: Summary): Record<FigureName, number | null> => ({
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

export function writeHeadline(
  { turns, turnsBefore, figures }: Pick<ServiceReport, "turns" | "turnsBefore" | "figures">,
  comparison: Comparison | null,
): string {
  if (turns === 0) return `No calls, after ${countOf(turnsBefore, "turn")} in the period before.`;
  if (!comparison) return "No calls in the period before to compare with.";
  // The time to the real answer is not in the report, so it must not lead it.
  const rows = comparison.rows.filter(({ metric }) => metricOf(metric).measure !== "answer");
  const standing = latencyStanding({ ...comparison, rows }, "before")?.standing;
  const standingVerdict = movedLatency(rows, "worse") ? "worse" : "better";
  const having = (verdict: Row["verdict"]): FigureName[] =>
    FIGURE_NAMES.filter((name) => figures[name].verdict === verdict);
  const sentences = (["worse", "better"] as const).flatMap((verdict) => {
    const hasStanding = standing !== undefined && verdict === standingVerdict;
    const labels = having(verdict).flatMap((name) => (hasStanding && isLatency(name) ? [] : FIGURE_LABELS[name]));
    return [
      ...(hasStanding ? [`It is ${standing}.`] : []),
      ...(labels.length > 0 ? [`${verdict === "worse" ? "Worse" : "Better"}: ${listOf(labels)}.`] : []),
    ];
  });
  if (sentences.length > 0) return sentences.join(" ");
  if (having("no_clear_difference").length > 0) return "No significant difference from the period before.";
  return `${having("too_few_calls").length > 0 ? "Too few calls" : "Nothing"} to compare with the period before.`;
}
