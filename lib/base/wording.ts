// Names and formats that the terminal and the dashboard share, so that both say the same thing.
import {
  largestStageOf,
  reportsStages,
  slowestMeanMs,
  slowestSharesMs,
  type Breakdown,
  type StageRow,
} from "../budget/breakdown";
import type { Budget } from "../budget/budget";
import { isIncomplete, type Coverage } from "../overview/coverage";
import type { Summary } from "../overview/summary";
import type { Outcome, OverlapKind, Stage, Turn } from "../turns/turn";
import { TURNS_FOR_P99 } from "./percentile";

export const NOT_REPORTED = "not reported";

export const STAGE_LABELS: Record<Stage, string> = {
  transport: "Transport",
  endpointing: "Endpointing",
  asr: "ASR",
  llm: "LLM",
  tool: "Tool",
  chunking: "LLM first sentence",
  tts: "TTS",
  playout: "Playout",
  other: "Other",
};

/** A time that holds the voice detector's wait is never named as the recogniser's alone. */
export const stageLabel = (stage: Stage, { asrIncludesSilence }: Pick<Turn, "asrIncludesSilence">): string =>
  stage === "asr" && asrIncludesSilence ? "ASR and VAD silence" : STAGE_LABELS[stage];

export const OUTCOME_LABELS: Record<Outcome, string> = {
  clean: "Clean",
  cut_off: "Cut off",
  collision: "Collision",
  dead_air: "Dead air",
  unanswered: "Unanswered",
};

export const OUTCOME_MEANINGS: Record<Outcome, string> = {
  clean: "No talking over the user, and no dead air",
  cut_off: "Spoke before the user had finished",
  collision: "So slow that both spoke at once",
  dead_air: "A long silence before or in the answer",
  unanswered: "The user waited, and heard nothing",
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
const andList = new Intl.ListFormat("en-GB");
export const listOf = (items: readonly string[]): string => andList.format(items);

/** As in "they lose their time in …". */
export const stagePlace = (stage: Stage, turns = { asrIncludesSilence: false }): string =>
  stage === "other" ? "no reported stage" : `the ${stageLabel(stage, turns)} stage`;

export const budgetLabel = ({ name, totalMs }: Budget): string => `${formatMs(totalMs)} (${name.replaceAll("_", " ")})`;

/** Never rounds a rare event to 0%, or a near miss to 100%. */
export function formatShare(share: number | null): string {
  if (share === null) return NOT_REPORTED;
  const percent = share === 0 || share === 1 ? share * 100 : Math.min(Math.max(share * 100, 0.1), 99.9);
  return `${share > 0 && share < 0.0005 ? "<" : ""}${percent.toFixed(1)}%`;
}

/** "3 of 52 utterances (5.8%)". */
export const unmeasuredShare = ({ unmeasured, utterances }: Coverage): string =>
  `${formatCount(unmeasured)} of ${countOf(utterances, "utterance")} (${formatShare(unmeasured / utterances)})`;

/** What must stand beside a figure when `isIncomplete`. */
export const incompleteCaveat = (coverage: Coverage): string =>
  `${unmeasuredShare(coverage)} could not be measured, and may be the slowest.`;

export function describeCoverage({ utterances, measured, noAudio, unmeasured }: Coverage): string {
  if (utterances === 0) return "No utterance needed an answer.";
  const parts = `${formatCount(measured)} measured, ${formatCount(noAudio)} with no audio, ${formatCount(unmeasured)} unmeasured`;
  return `Of ${countOf(utterances, "utterance")} that needed an answer: ${parts}.`;
}

/** Where the P99 stands and which stage is to blame. The turns that no percentile counts are named. */
export function verdict(summary: Summary, breakdown: Breakdown, hasBudget = true): string {
  const { coverage } = summary;
  return [
    latencyVerdict(summary, breakdown, hasBudget),
    ...(coverage.noAudio > 0 ? [`${countOf(coverage.noAudio, "turn")} got no audio.`] : []),
    ...(isIncomplete(coverage) ? [incompleteCaveat(coverage)] : []),
  ].join(" ");
}

function latencyVerdict({ latencyMs, coverage }: Summary, breakdown: Breakdown, hasBudget: boolean): string {
  const { budget, worstStage, stages } = breakdown;
  if (latencyMs.p99 === null) return "No turn has a measured latency.";
  const isStageless = !reportsStages(breakdown);
  const shareOf = ({ inSlowestMs }: StageRow): string =>
    `${formatMs(inSlowestMs)} of the slowest turns' ${formatMs(slowestMeanMs(breakdown))}`;
  if (!hasBudget) {
    const largest = stages.find(({ stage }) => stage === largestStageOf(slowestSharesMs(stages)));
    const most =
      largest && !isStageless && ` The longest stage is ${stageLabel(largest.stage, breakdown)}: ${shareOf(largest)}.`;
    return `P99 is ${formatMs(latencyMs.p99)}.${most || ""}`;
  }
  const worst = stages.find((row) => row.stage === worstStage);
  if (!worst && isIncomplete(coverage))
    return `P99 is ${formatMs(latencyMs.p99)} in the measured turns, too few to tell whether the ${formatMs(budget.totalMs)} budget is met.`;
  const standing = `P99 is ${formatMs(latencyMs.p99)}, ${worst ? "over" : "within"} the ${formatMs(budget.totalMs)} budget.`;
  if (!worst) return standing;
  if (isStageless) return `${standing} These turns report no stages, so none can be blamed.`;
  const against =
    worst.stage === "other" ? "outside every reported stage" : `against ${formatMs(worst.allowanceMs)} allowed`;
  return `${standing} The worst stage is ${stageLabel(worst.stage, breakdown)}: ${shareOf(worst)}, ${against}.`;
}

export function whyNoLatency(turn: Turn): string {
  const { initiator, answered, gapMs, failed, abandonedStage, committedEarly, noAudio, waitedMs } = turn;
  if (turn.unmeasured !== null) return "This turn could not be measured";
  if (initiator === "agent") return "The agent spoke first";
  if (turn.dimensions.failure !== undefined && noAudio) return "No answer: the call failed";
  if (gapMs !== null) return "The agent spoke before the user had finished";
  if (answered === null) return "Waiting for this turn's spans";
  if (!noAudio && waitedMs === null) return "No answer was needed";
  if (!noAudio || (committedEarly && !failed)) return "The user spoke again before any audio";
  return abandonedStage
    ? `No answer: ${STAGE_LABELS[abandonedStage]} ${failed ? "failed" : "had not replied"}`
    : "No answer";
}

export const SILENCE_CAVEAT =
  "The spans do not separate ASR time from the VAD's silence wait, so the two are shown as one. Set the service's vadSilenceMs, or use the Python add-on.";

export const FRAMEWORK_CAVEAT =
  "A framework's own spans understate the caller's wait, usually by about 100 ms, and miss some errors. For a Python agent, the turnscope-agents add-on times the audio itself.";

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
    breakdown.fromFramework > 0 && FRAMEWORK_CAVEAT,
    breakdown.asrIncludesSilence && SILENCE_CAVEAT,
  ].filter((caveat) => caveat !== false);
}

const DIMENSION_LABELS = new Map([
  ["coldStart", "Cold start"],
  ["fallbackFrom", "Fell back from"],
  ["source", "Source"],
]);

/** "llmModel" reads as "LLM model". A tag, or a name with a dot or an underscore, stays as it was written. */
export function dimensionLabel(name: string): string {
  if (!/^[a-z][A-Za-z]*$/.test(name)) return name;
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const label = words.replace(/\b(asr|llm|tts|gpu)\b|^./g, (part) => part.toUpperCase());
  return DIMENSION_LABELS.get(name) ?? label;
}

const VALUE_LABELS = new Map(Object.entries({ ...OUTCOME_LABELS, ...OVERLAP_LABELS }));

type Labeller = (value: string) => string;
const atLeast =
  (what: string): Labeller =>
  (ms) =>
    `${what} ${formatMs(Number(ms))} or more`;
const under =
  (what: string): Labeller =>
  (ms) =>
    `${what} under ${formatMs(Number(ms))}`;
const whether =
  (yes: string, no: string): Labeller =>
  (value) =>
    value === "false" ? no : yes;
const inTier =
  (turn: string): Labeller =>
  (tier) =>
    `Call's ${turn} turn: ${tier.replace("-up", " ms or more").replace(/-(\d+)/, " to $1 ms")}`;

const CONDITION_LABELS = new Map<string, Labeller>([
  ["minLatencyMs", (ms) => (Number(ms) === 0 ? "Has a measured latency" : atLeast("Latency of")(ms))],
  ["maxLatencyMs", under("Latency")],
  ["minWaitMs", (ms) => (Number(ms) === 0 ? "Has a measured wait" : atLeast("Waited")(ms))],
  ["maxWaitMs", under("Waited")],
  ["minQueueMs", atLeast("Queued for")],
  ["minGapMs", atLeast("Gap of")],
  ["maxGapMs", under("Gap")],
  ["minCommitMs", atLeast("End-of-turn wait of")],
  ["maxCommitMs", under("End-of-turn wait")],
  ["maxNextSpeechMs", under("User went on in")],
  ["minPauseMs", (ms) => (Number(ms) === 0 ? "Reports pauses" : `${atLeast("Paused for")(ms)}, or was cut off`)],
  ["bargeInStrategy", (name) => `Barge-in strategy: ${name || "not named"}`],
  ["unmeasured", whether("Unmeasured", "Measured, or known to be silent")],
  ["noAudio", whether("Got no audio", "Did not lack audio")],
  ["failed", whether("A request failed", "No request failed")],
  ["committedEarly", whether("Ended the user's turn too early", "Did not end the user's turn early")],
  ["callHasBadOutcome", whether("Call has a bad outcome", "Call has no bad outcome")],
  ["initiator", (who) => (who === "agent" ? "Agent spoke first" : "User spoke first")],
  ["overBudget", (time) => `${time === "wait" ? "Wait" : "Latency"} over budget`],
  ["badForSlo", (name) => `Bad for the SLO ${name}`],
  ["medianTier", inTier("median")],
  ["slowestTier", inTier("slowest")],
  ["conversationId", (id) => `Call ${id}`],
  ["outcome", (name) => VALUE_LABELS.get(name) ?? name],
  ["overlap", (name) => VALUE_LABELS.get(name) ?? name],
]);

/** One of the API's filters, in words. */
export function conditionLabel(name: string, values: readonly string[]): string {
  const label = CONDITION_LABELS.get(name);
  if (label) return values.map(label).join(" or ");
  return `${dimensionLabel(name)}: ${values.map((value) => value || "none").join(" or ")}`;
}
