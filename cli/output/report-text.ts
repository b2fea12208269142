import { countByText, sum } from "../../lib/base/collections";
import { spreadOf, type Spread } from "../../lib/base/percentile";
import * as words from "../../lib/base/wording";
import { breakDown, reportsStages, slowestMeanMs, worstStageOf, type Breakdown } from "../../lib/budget/breakdown";
import { headroomMs, PRESETS, type Budget } from "../../lib/budget/budget";
import { summarise, type Summary } from "../../lib/overview/summary";
import { OUTCOMES, OVERLAP_KINDS, type Turn } from "../../lib/turns/turn";
import { printable } from "./terminal";
import { bold, bullets, table, wrap } from "./text-layout";

const SLOWEST_LISTED = 5;
const UNANSWERED_LISTED = 3;
const BAR_WIDTH = 16;
const RECORDING_CAVEAT =
  "A recording hears the wait where it was made. Unless that is at the caller, callers wait longer than shown.";

const figure = (ms: number | null | undefined): string =>
  ms === null || ms === undefined ? "" : words.formatCount(ms);

const withCounts = (texts: string[]): string[] =>
  countByText(texts).map(({ text, count }) => `${words.countOf(count, "turn")}: ${printable(text)}`);

/** One service's report, for a person to read. */
export function renderReport(service: string, turns: readonly Turn[], budget: Budget): string {
  const summary = summarise(turns);
  const breakdown = breakDown(turns, budget);
  const calls = new Set(turns.map((turn) => turn.conversationId)).size;
  const sources = [...new Set(turns.map((turn) => turn.source))].join(", ");
  const simulated = turns.some((turn) => turn.dimensions.simulated === "true") ? ", simulated" : "";
  const isHeard = turns.some(({ latencyBasis, dimensions }) => latencyBasis === "recording" && !dimensions.testCall);
  const { suggestedPreset } = breakdown;
  const suggestion = suggestedPreset
    ? [
        `Most turns are over this budget. The nearest preset is ${words.budgetLabel(PRESETS[suggestedPreset])}: --budget ${suggestedPreset}.`,
      ]
    : [];

  return [
    [
      `${bold(printable(service))}: ${words.countOf(turns.length, "turn")} in ${words.countOf(calls, "call")} (${sources}${simulated}).`,
      words.describeCoverage(summary.coverage),
    ],
    wrap(words.verdict(summary, breakdown)).map(bold),
    summary.latencyMs.count > 0 ? (reportsStages(breakdown) ? budgetTable : latencyLine)(summary, breakdown) : [],
    [...turnTaking(summary), ...heardLines(turns)],
    slowestTurns(turns, budget),
    bullets("Notes", [...words.caveats(summary, breakdown), ...(isHeard ? [RECORDING_CAVEAT] : []), ...suggestion]),
    bullets("Unmeasured", withCounts(turns.flatMap((turn) => turn.unmeasured ?? []))),
    bullets("Warnings", withCounts(turns.flatMap((turn) => turn.warnings))),
  ]
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

const latencyLine = ({ latencyMs: { p50, p95, p99 } }: Summary): string[] => [
  `${bold("Latency")} P50 ${words.formatMs(p50)}, P95 ${words.formatMs(p95)}, P99 ${words.formatMs(p99)}`,
];

/** What only a recording shows well. */
function heardLines(turns: readonly Turn[]): string[] {
  const answers = turns.filter(({ dropouts }) => dropouts !== null);
  if (answers.length === 0) return [];
  const total = (name: "dropouts" | "clicks", noun: string): string =>
    words.countOf(sum(answers.map((turn) => turn[name] ?? 0)), noun);
  const line = (label: string, noun: string, values: (number | null)[]): string[] => {
    const { count, p50, max } = spreadOf(values);
    return count > 0
      ? [`${bold(label)} P50 ${words.formatMs(p50)}, longest ${words.formatMs(max)}, in ${words.countOf(count, noun)}`]
      : [];
  };
  return [
    ...line(
      "Time to stop",
      "barge-in",
      answers.flatMap(({ overlaps }) => overlaps.map(({ stopMs }) => stopMs)),
    ),
    ...line(
      "Real answer after a filler",
      "turn",
      answers.map(({ answerMs, latencyMs }) => (answerMs === latencyMs ? null : answerMs)),
    ),
    ...line(
      "Silence within an answer",
      "answer",
      answers.map(({ longestSilenceMs }) => longestSilenceMs || null),
    ),
    `${bold("Audio faults")} ${total("dropouts", "dropout")} and ${total("clicks", "click")} in ${words.countOf(answers.length, "answer")}`,
  ];
}

function budgetTable({ latencyMs }: Summary, breakdown: Breakdown): string[] {
  const { stages, budget, worstStage } = breakdown;
  const percentiles = ({ count, p50, p95, p99 }: Spread): string[] => [count, p50, p95, p99].map(figure);
  const reported = stages.filter((row) => row.shareMs.count > 0);
  const slowestMs = slowestMeanMs(breakdown);
  const rows = reported.map((row) => [
    words.stageLabel(row.stage, breakdown),
    row.sharesHeadroom ? "none" : figure(row.allowanceMs),
    ...percentiles(row.shareMs),
    figure(row.ownMs?.p99),
    figure(row.p99IfOnBudgetMs),
    row.inSlowestMs === null ? words.NOT_REPORTED : figure(row.inSlowestMs),
    "█".repeat(Math.round((BAR_WIDTH * (row.inSlowestMs ?? 0)) / (slowestMs || 1))) +
      (row.stage === worstStage ? " worst" : ""),
  ]);
  const missing = stages.filter((row) => row.shareMs.count === 0).map((row) => words.STAGE_LABELS[row.stage]);
  return [
    ...table(
      ["Stage (ms)", "Budget", "Turns", "P50", "P95", "P99", "Provider P99", "P99 if fixed", "In slowest", ""],
      "lrrrrrrrrl",
      [...rows, ["Whole turn", figure(budget.totalMs), ...percentiles(latencyMs), "", "", figure(slowestMs), ""]],
    ),
    "",
    ...(missing.length > 0 ? [`Not reported: ${missing.join(", ")}.`] : []),
    ...wrap(
      `A stage marked "none" has no budget of its own: such stages have ${words.formatMs(headroomMs(budget))} between them. "Provider P99" is provider latency. "P99 if fixed" estimates the whole turn's P99 with that ` +
        `stage on budget. "In slowest" is the mean over the turns at or above the P99; only that column adds up.`,
    ),
  ];
}

function turnTaking({ turnTaking: { accuracy, judged, outcomes }, overlaps }: Summary): string[] {
  const listed = (counts: [string, number][]): string =>
    counts.map(([label, count]) => `${label.toLowerCase()} ${words.formatCount(count)}`).join(", ");
  const judgedTurns = `of ${words.countOf(judged, "turn")} with a known outcome: ${listed(OUTCOMES.map((outcome) => [words.OUTCOME_LABELS[outcome], outcomes[outcome]]))}`;
  const answers = `of ${words.countOf(overlaps.answers, "answer")}: ${listed(OVERLAP_KINDS.flatMap((kind) => (overlaps.kinds[kind] === null ? [] : [[words.OVERLAP_LABELS[kind], overlaps.kinds[kind]]])))}`;
  return [
    `${bold("Turn-taking accuracy")} ${words.formatShare(accuracy)} ${accuracy === null ? "" : judgedTurns}`.trimEnd(),
    `${bold("Barge-in rate")} ${words.formatShare(overlaps.bargeInRate)} ${overlaps.bargeInRate === null ? "" : answers}`.trimEnd(),
  ];
}

function slowestTurns(turns: readonly Turn[], budget: Budget): string[] {
  const waitOf = (turn: Turn): number => turn.waitMs ?? 0;
  const longestFirst = turns.toSorted((a, b) => waitOf(b) - waitOf(a));
  const slowest = longestFirst.filter((turn) => turn.latencyMs !== null).slice(0, SLOWEST_LISTED);
  const unanswered = longestFirst.filter((turn) => turn.noAudio).slice(0, UNANSWERED_LISTED);
  const rows = [...slowest, ...unanswered].map((turn) => {
    const stage = worstStageOf(waitOf(turn), turn.stagesMs, budget);
    return [
      words.formatMs(turn.waitMs),
      stage === "other" && turn.stagesMs.other === turn.latencyMs
        ? "None reported"
        : stage
          ? `${words.stageLabel(stage, turn)} ${words.formatMs(turn.stagesMs[stage])}`
          : turn.latencyMs === null
            ? words.whyNoLatency(turn)
            : "Within budget",
      turn.outcome ? words.OUTCOME_LABELS[turn.outcome] : "",
      turn.at.slice(0, 19).replace("T", " "),
      String(turn.index),
      printable(turn.conversationId),
    ];
  });
  return rows.length > 0
    ? [
        bold("Slowest turns"),
        ...table(["Wait", "Worst stage", "Outcome", "Time (UTC)", "Turn", "Call"], "rlllrl", rows),
      ]
    : [];
}
