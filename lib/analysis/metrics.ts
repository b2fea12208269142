// The rows of a comparison.
import type { Stage } from "../turns/turn";

/** Something that a turn has, or leaves unreported. */
export type Measure =
  | "latency"
  | "answer"
  | Exclude<Stage, "other">
  | "unanswered"
  | "noAudio"
  | "abandoned"
  | "failed"
  | "clean"
  | "silence"
  | "underrun"
  | "cost";

export interface Metric {
  measure: Measure;
  unit: "ms" | "share" | "money";
  /** From 0 to 1, for a percentile. Without it, the metric is a mean. */
  rank?: number;
  isMoreBetter?: boolean;
}

const percentile = (measure: Measure, rank: number): Metric => ({ measure, unit: "ms", rank });
const share = (measure: Measure): Metric => ({ measure, unit: "share" });

const METRICS = {
  latencyP50: percentile("latency", 0.5),
  latencyP95: percentile("latency", 0.95),
  latencyP99: percentile("latency", 0.99),
  answerP50: percentile("answer", 0.5),
  answerP95: percentile("answer", 0.95),
  transportP50: percentile("transport", 0.5),
  transportP99: percentile("transport", 0.99),
  endpointingP50: percentile("endpointing", 0.5),
  endpointingP99: percentile("endpointing", 0.99),
  asrP50: percentile("asr", 0.5),
  asrP95: percentile("asr", 0.95),
  asrP99: percentile("asr", 0.99),
  llmP50: percentile("llm", 0.5),
  llmP95: percentile("llm", 0.95),
  llmP99: percentile("llm", 0.99),
  toolP50: percentile("tool", 0.5),
  toolP99: percentile("tool", 0.99),
  chunkingP50: percentile("chunking", 0.5),
  chunkingP99: percentile("chunking", 0.99),
  ttsP50: percentile("tts", 0.5),
  ttsP95: percentile("tts", 0.95),
  ttsP99: percentile("tts", 0.99),
  playoutP50: percentile("playout", 0.5),
  playoutP99: percentile("playout", 0.99),
  accuracy: { ...share("clean"), isMoreBetter: true },
  unanswered: share("unanswered"),
  noAudio: share("noAudio"),
  abandoned: share("abandoned"),
  failed: share("failed"),
  silenceP95: percentile("silence", 0.95),
  underruns: share("underrun"),
  costPerTurn: { measure: "cost", unit: "money" },
} satisfies Record<string, Metric>;

export type MetricName = keyof typeof METRICS;
export const METRIC_NAMES = Object.keys(METRICS) as MetricName[];
export const metricOf = (name: MetricName): Metric => METRICS[name];
