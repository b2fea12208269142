// Names and formats that the terminal and the dashboard share, so that both say the same thing.
import type { Breakdown } from "./figures/breakdown";
import type { Budget } from "./figures/budget";
import { TURNS_FOR_P99 } from "./figures/percentile";
import type { Summary } from "./figures/summary";
import type { Outcome, OverlapKind, Stage } from "./turn";

export const NOT_REPORTED = "not reported";

export const STAGE_LABELS: Record<Stage, string> = {
  transport: "Transport",
  endpointing: "Endpointing",
  asr: "ASR",
  llm: "LLM",
  tool: "Tool",
  chunking: "Chunking",
  tts: "TTS",
  playout: "Playout",
  other: "Other",
};

export const OUTCOME_LABELS: Record<Outcome, string> = {
  clean: "Clean",
  cut_off: "Cut off",
  collision: "Collision",
  dead_air: "Dead air",
  unanswered: "Unanswered",
};

export const OVERLAP_LABELS: Record<OverlapKind, string> = {
  barge_in: "Barge-in",
  false_barge_in: "False barge-in",
  missed: "Missed barge-in",
  backchannel: "Backchannel",
};

const wholeNumber = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

export const formatCount = (count: number): string => wholeNumber.format(count);
export const formatMs = (ms: number | null): string => (ms === null ? NOT_REPORTED : `${formatCount(ms)} ms`);
export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
export const budgetLabel = ({ name, totalMs }: Budget): string => `${formatMs(totalMs)} (${name.replaceAll("_", " ")})`;

/** Never rounds a rare event to 0%, or a near miss to 100%. */
export function formatShare(share: number | null): string {
  if (share === null) return NOT_REPORTED;
  const percent = share === 0 || share === 1 ? share * 100 : Math.min(Math.max(share * 100, 0.1), 99.9);
  return `${share > 0 && share < 0.0005 ? "<" : ""}${percent.toFixed(1)}%`;
}

/** One sentence on where the P99 stands and which stage is to blame. */
export function verdict({ latencyMs }: Summary, { budget, worstStage, stages }: Breakdown): string {
  if (latencyMs.p99 === null) return "No turn has a measured latency.";
  const standing = `P99 is ${formatMs(latencyMs.p99)}`;
  const worst = stages.find((row) => row.stage === worstStage);
  if (!worst) return `${standing}, within the ${formatMs(budget.totalMs)} budget.`;
  const over = `${standing}, over the ${formatMs(budget.totalMs)} budget.`;
  const time = `${formatMs(worst.inSlowestMs)} of the slowest turns`;
  if (worst.stage === "other") return `${over} The worst stage is Other: ${time} lie outside every reported stage.`;
  return `${over} The worst stage is ${STAGE_LABELS[worst.stage]}: ${time}, against ${formatMs(worst.allowanceMs)} allowed.`;
}

export const SILENCE_CAVEAT =
  "Pipecat's ASR time includes the voice detector's silence wait. Set the service's vadSilenceMs to count that wait as endpointing.";

/** What a reader must know to read the breakdown rightly. */
export function caveats({ latencyMs }: Summary, breakdown: Breakdown): string[] {
  const measured = latencyMs.count;
  const atAgent = measured - breakdown.measuredAtClient;
  const subject =
    atAgent === measured ? "Latency is" : `For ${formatCount(atAgent)} of ${countOf(measured, "turn")}, latency is`;
  return [
    measured > 0 &&
      measured < TURNS_FOR_P99 &&
      `With fewer than ${TURNS_FOR_P99} measured turns, the P99 is simply the slowest one.`,
    atAgent > 0 && `${subject} measured at the agent, without the network and playout: callers wait longer than shown.`,
    breakdown.asrIncludesSilence && SILENCE_CAVEAT,
  ].filter((caveat) => caveat !== false);
}
