import { countOf, formatCount, formatMs, formatShare, listOf, NOT_REPORTED, stageLabel } from "../base/wording";
import { formatMoney } from "../cost/wording";
import type { Comparison, Group, Row } from "./comparison";
import { metricOf, type Measure, type Metric, type MetricName } from "./metrics";
import { movedLatency, movedStage } from "./moved-stage";

type Groups = Record<"baseline" | "candidate", Pick<Group, "turns" | "fromFramework" | "asrIncludesSilence">>;

export const SECTIONS = ["Latency", "Stages", "Turn-taking and requests", "Audio stalls", "Cost"] as const;

type Wording = [section: (typeof SECTIONS)[number], label: string, about: string];

const own = (label: string, about: string): Wording => ["Stages", label, `${about} It includes any time in a queue.`];
const part = (label: string, about: string): Wording => ["Stages", label, `Its share of the latency: ${about}`];

export const MEASURE_WORDING: Record<Measure, Wording> = {
  latency: ["Latency", "Latency", "From the end of the user's speech to the first audio. Unanswered turns have none."],
  answer: [
    "Latency",
    "Real answer",
    "From the end of speech to the first audio after the last tool. A filler does not count.",
  ],
  transport: part("Transport", "the network, both ways."),
  endpointing: part("Endpointing", "waiting to be sure that the user has finished."),
  asr: own(
    "ASR",
    "Provider latency, from the end of speech to the transcript. Where the label says VAD silence, that wait is included.",
  ),
  llm: own("LLM", "Provider latency to the model's first output, in the request that produced it."),
  tool: part("Tool", "waiting for tools, in the turns that called one."),
  chunking: part("LLM first sentence", "from the model's first token until there is enough text to speak."),
  tts: own("TTS", "Provider latency to the first synthesised audio."),
  playout: part("Playout", "the client's buffer."),
  clean: [
    "Turn-taking and requests",
    "Accuracy",
    "Clean turns, as a share of turns with a known outcome. It is inferred from timing.",
  ],
  unanswered: [
    "Turn-taking and requests",
    "Unanswered",
    "Turns that got no audio while the user waited, as a share of turns with a known outcome.",
  ],
  noAudio: [
    "Turn-taking and requests",
    "No audio",
    "Turns that needed an answer and got no audio, as a share of those turns plus the turns with a measured latency.",
  ],
  abandoned: [
    "Turn-taking and requests",
    "Abandoned requests",
    "Turns with a request that was cancelled or failed before any output.",
  ],
  failed: ["Turn-taking and requests", "Failed requests", "Turns with a request that ended in an error."],
  silence: ["Audio stalls", "Longest silence", "The longest pause inside an answer that the user did not cause."],
  underrun: ["Audio stalls", "Underruns", "Answers during which the client ran out of audio."],
  cost: [
    "Cost",
    "Cost per turn",
    "The mean over the turns that report usage. Where some of it is unpriced, the figure is a lower bound, and that group is never called cheaper.",
  ],
};

export const VERDICT_LABELS: Record<Row["verdict"], string> = {
  better: "Better",
  worse: "Worse",
  no_clear_difference: "No significant difference",
  too_few_calls: "Too few calls",
  not_reported: "Nothing to compare",
  partly_unpriced: "Partly unpriced",
};

export function metricLabel(name: MetricName, { baseline, candidate }: Groups): string {
  const { measure, rank } = metricOf(name);
  const asrIncludesSilence = baseline.asrIncludesSilence || candidate.asrIncludesSilence;
  const label = measure === "asr" ? stageLabel(measure, { asrIncludesSilence }) : MEASURE_WORDING[measure][1];
  return label + (rank === undefined ? "" : ` P${Math.round(100 * rank)}`);
}

export function formatFigure(value: number | null, unit: Metric["unit"], currency: string): string {
  if (value === null) return NOT_REPORTED;
  return unit === "ms" ? formatMs(value) : unit === "share" ? formatShare(value) : formatMoney(value, currency);
}

const signOf = (value: number): string => (value > 0 ? "+" : value < 0 ? "−" : "");

/** Signed, and without the unit that `formatChange` adds. */
export function formatBound(value: number, unit: Metric["unit"], currency: string): string {
  const size = Math.abs(value);
  const text =
    unit === "ms" ? formatCount(size) : unit === "share" ? (100 * size).toFixed(1) : formatMoney(size, currency);
  return signOf(value) + text;
}

export const formatChange = (value: number, unit: Metric["unit"], currency: string): string =>
  formatBound(value, unit, currency) + { ms: " ms", share: " pts", money: "" }[unit];

/** As in "slower than 1.1, in Endpointing", and the figures that show it. */
export function latencyStanding(
  comparison: Comparison,
  baseline: string,
): { standing: string; backing: string } | null {
  const { rows } = comparison;
  const [slower, faster] = [movedLatency(rows, "worse"), movedLatency(rows, "better")];
  const lead = slower ?? faster;
  if (!lead) return null;
  const moved = movedStage(rows, lead);
  const tail = rows.filter((row) => row !== lead && row.metric === "latencyP99" && row.verdict === lead.verdict);
  const { measure, rank } = metricOf(lead.metric);
  const when = measure === "answer" ? " to give its real answer" : rank === 0.5 ? "" : " in its slowest turns";
  const where = moved
    ? `, ${moved.row.verdict === "too_few_calls" ? "probably " : ""}in ${stageLabel(moved.stage, comparison.candidate)}`
    : "";
  const change = ({ metric, baseline: before, candidate: after }: Row): string =>
    `${metricLabel(metric, comparison)} is ${formatMs(after.value)} compared with ${formatMs(before.value)}`;
  return {
    standing: `${slower ? "slower" : "faster"} than ${baseline}${when}${where}`,
    backing: `${listOf([lead, ...tail, ...(moved ? [moved.row] : []), ...(slower && faster ? [faster] : [])].map(change))}.`,
  };
}

/** The answer in a sentence, then what backs it. */
export function comparisonSentences(comparison: Comparison, baseline: string, candidate: string): string[] {
  const { rows, currency } = comparison;
  const having = (verdict: Row["verdict"]): Row[] => rows.filter((row) => row.verdict === verdict);
  const [worse, better, unsure] = [having("worse"), having("better"), having("too_few_calls")];
  const list = (title: string, some: Row[]): string[] => {
    const named = some
      .slice(0, 3)
      .map(
        ({ metric, difference }) =>
          `${metricLabel(metric, comparison)} (${formatChange(difference.value ?? 0, metricOf(metric).unit, currency)})`,
      );
    return some.length > 0
      ? [`${title}: ${listOf(some.length > 3 ? [...named, `${some.length - 3} more`] : named)}.`]
      : [];
  };
  const figures = (some: Row[]): string => countOf(some.length, "metric");
  const caution = unsure.length > 0 ? [`There are too few calls to compare ${figures(unsure)}.`] : [];
  if (worse.length + better.length === 0) {
    return having("no_clear_difference").length > 0
      ? [
          `${candidate} does not differ significantly from ${baseline}.`,
          "The true difference could be anywhere in its confidence interval.",
          ...caution,
        ]
      : [`There are too few calls to compare ${candidate} with ${baseline}.`, "Widen the range, or remove a filter."];
  }
  // Turns that get no answer have no latency, so the rest looking quicker must not lead.
  const losesTurns = worse.some(({ metric }) => metric === "noAudio" || metric === "unanswered");
  const latency = latencyStanding(comparison, baseline);
  const isOther = ({ metric }: Row): boolean =>
    !latency || !["Latency", "Stages"].includes(MEASURE_WORDING[metricOf(metric).measure][0]);
  const lists = [...list("Worse", worse.filter(isOther)), ...list("Better", better.filter(isOther)), ...caution];
  if (losesTurns) {
    const but = latency?.standing.startsWith("faster") ? ", though those that it answers are quicker" : "";
    return [
      `${candidate} is worse than ${baseline}: it leaves more turns with no answer${but}.`,
      ...(latency ? [latency.backing] : []),
      ...lists,
    ];
  }
  if (latency) return [`${candidate} is ${latency.standing}.`, latency.backing, ...lists];
  const isKnown = rows.some(
    ({ metric, verdict }) => metric === "latencyP50" && ["better", "worse", "no_clear_difference"].includes(verdict),
  );
  return [
    `${candidate} is ${isKnown ? "about as fast as" : "of unknown speed compared with"} ${baseline}, and differs on ${figures([...worse, ...better])}.`,
    ...lists,
  ];
}

/** As before and after the add-on is installed. */
export const areTimedDifferently = ({ baseline, candidate }: Groups): boolean =>
  Math.abs(baseline.fromFramework / baseline.turns - candidate.fromFramework / candidate.turns) > 0.1;

/** Where the two groups were not measured alike. */
export function comparisonCaveats({ baseline, candidate, rows }: Comparison): string[] {
  const latency = rows.find((row) => row.metric === "latencyP50");
  const atClient = (group: Group, measured = 0): number => group.measuredAtClient / measured;
  const gap = Math.abs(atClient(baseline, latency?.baseline.turns) - atClient(candidate, latency?.candidate.turns));
  return [
    gap > 0.1 &&
      "One group has more of its latency measured at the client, network and playout included, which by itself makes it look slower.",
    areTimedDifferently({ baseline, candidate }) &&
      "One group has more turns timed by the framework's own spans. These understate latency, which by itself makes it look faster.",
    baseline.asrIncludesSilence !== candidate.asrIncludesSilence &&
      "One group's ASR time includes the VAD's silence wait, and the other's does not.",
  ].filter((caveat) => caveat !== false);
}
