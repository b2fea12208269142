// A run against a baseline. A figure is worse only if it is so by enough to matter, and by more than luck.
import { meanByCall, type CallGroup } from "../analysis/by-call";
import { differenceOf, meanBounds, type Interval } from "../analysis/comparison";
import { countBefore, groupBy, sum } from "../base/collections";
import { nearestRank, TURNS_FOR_P99 } from "../base/percentile";
import { countOf, formatMs, formatShare } from "../base/wording";
import type { Budget } from "../budget/budget";
import { ratio } from "../overview/summary";
import { growthCause, hasGrown, noAudioCause, outcomeCause } from "./causes";
import type { Cause, Finding } from "./finding";
import { callsIn, wasOwedAudio, type CheckedTurn, type Run } from "./run";
import { exceedsByMoreThanLuck } from "./shuffle-test";

/** With the P50 and five other rows, luck fails at most 0.8% of runs. Most regressions show in the P50. */
const FALSE_ALARMS = { p50: 0.003, others: 0.001 };
const FEWEST = { calls: 10, turns: 50 };
/** Calls that share an engine are slow together, which moves a tail more than independent calls would. */
const TAIL_TOLERANCE = 0.1;
const SHARE_TOLERANCE = 0.01;

type Figure = "latencyMs" | "answerMs";
const PERCENTILES: { name: string; label: string; figure: Figure; percent: number }[] = [
  { name: "p50", label: "P50 latency", figure: "latencyMs", percent: 50 },
  { name: "p95", label: "P95 latency", figure: "latencyMs", percent: 95 },
  { name: "p99", label: "P99 latency", figure: "latencyMs", percent: 99 },
  { name: "answerP95", label: "P95 to the real answer", figure: "answerMs", percent: 95 },
];

interface Row extends Pick<Finding, "name" | "label" | "unit" | "value" | "reference"> {
  /** The turns that report the figure. */
  before: Run;
  after: Run;
  matters: boolean;
  /** Higher is worse. */
  score: (turn: CheckedTurn) => number;
  cause: () => Cause | null;
}

const lotsOf = (turns: Run, score: Row["score"]): CallGroup[] =>
  [...groupBy(turns, (turn) => turn.conversationId).values()].map((call) => ({
    turns: call.length,
    total: sum(call.map(score)),
  }));

function judge({ before, after, matters, score, cause, ...row }: Row): Finding {
  const found = { ...row, against: "baseline", turns: after.length } as const;
  const chance = row.name === "p50" ? FALSE_ALARMS.p50 : FALSE_ALARMS.others;
  if (matters && exceedsByMoreThanLuck(lotsOf(before, score), lotsOf(after, score), chance)) {
    const format = row.unit === "ms" ? formatMs : formatShare;
    const message = `${row.label} went from ${format(row.reference)} to ${format(row.value)}.`;
    return { ...found, status: "fail", message, cause: cause() };
  }
  const short = [after, before].find((turns) => turns.length < FEWEST.turns || callsIn(turns) < FEWEST.calls);
  if (!short) return { ...found, status: "pass", message: null, cause: null };
  const has = `${short === after ? "The run" : "The baseline"} has ${countOf(short.length, "turn")} in ${countOf(callsIn(short), "call")}`;
  const message = `${has} for ${row.label}, and a comparison needs ${FEWEST.turns} turns in ${FEWEST.calls} calls.`;
  return { ...found, status: "too_few", message, cause: null };
}

function percentileRow(baseline: Run, run: Run, kind: (typeof PERCENTILES)[number], toleranceMs: number): Row {
  const { name, label, figure, percent } = kind;
  const msOf = (turn: CheckedTurn): number => turn[figure] ?? 0;
  const inOrder = (turns: Run): Run => turns.filter((turn) => turn[figure] !== null).sort((a, b) => msOf(a) - msOf(b));
  const [before, after] = [inOrder(baseline), inOrder(run)];
  const [reference, value] = [nearestRank(before.map(msOf), percent), nearestRank(after.map(msOf), percent)];
  const isTail = percent > 50;
  const allowedMs = Math.max(toleranceMs, isTail ? TAIL_TOLERANCE * (reference ?? 0) : 0);

  // A turn scores by its rank in both runs together, so that one huge wait weighs little. For a tail, only the
  // ranks around and above the percentile score: the top 10% for the P95.
  const rankOf = (ms: number): number =>
    (countBefore(before, msOf, ms + 0.5) + countBefore(after, msOf, ms + 0.5)) / (before.length + after.length);
  const lowestRank = 1 - (2 * (100 - percent)) / 100;
  const [from, to] = isTail ? [percent / 100, 1] : [0.25, 0.75];
  const typical = (turns: Run): Run => turns.slice(Math.floor(from * turns.length), Math.ceil(to * turns.length));
  const among = isTail ? `the slowest ${100 - percent}% of turns` : "the middle half of turns";
  return {
    ...{ name, label, unit: "ms", value, reference, before, after },
    matters: value !== null && reference !== null && value - reference > allowedMs,
    score: (turn) => Math.max(rankOf(msOf(turn)) - lowestRank, 0),
    cause() {
      const ofTypical = growthCause(typical(before), typical(after), among, figure === "answerMs");
      if (isTail) return ofTypical;
      // When some turns leave the middle, others take their place, and a stage that never changed seems to grow there.
      const ofAll = growthCause(before, after, "all turns, on average", figure === "answerMs");
      return hasGrown(before, after, ofTypical.stage, (value ?? 0) - (reference ?? 0)) ? ofTypical : ofAll;
    },
  };
}

function shareRows(baseline: Run, run: Run, budget: Budget): Row[] {
  const row = (counts: (turn: CheckedTurn) => boolean, isBad: (turn: CheckedTurn) => boolean) => {
    const [before, after] = [baseline.filter(counts), run.filter(counts)];
    const shareOf = (turns: Run): number | null => ratio(turns.filter(isBad).length, turns.length);
    const [reference, value] = [shareOf(before), shareOf(after)];
    const matters = value !== null && reference !== null && value - reference > SHARE_TOLERANCE;
    const score = (turn: CheckedTurn): number => Number(isBad(turn));
    return { unit: "share", before, after, reference, value, matters, score } as const;
  };
  const isSilent = (turn: CheckedTurn): boolean => turn.noAudio;
  const silent = row(wasOwedAudio, isSilent);
  const unclean = row(
    (turn) => turn.outcome !== null,
    (turn) => turn.outcome !== "clean",
  );
  const rest = (share: number | null): number | null => (share === null ? null : 1 - share);
  return [
    { ...silent, name: "noAudio", label: "No audio", cause: () => noAudioCause(silent.after.filter(isSilent)) },
    {
      ...unclean,
      ...{ name: "accuracy", label: "Turn-taking accuracy" },
      ...{ value: rest(unclean.value), reference: rest(unclean.reference) },
      cause: () => outcomeCause(unclean.after, budget, unclean.before),
    },
  ];
}

export function compareRuns(baseline: Run, run: Run, toleranceMs: number, budget: Budget): Finding[] {
  const hasFiller = [...baseline, ...run].some((turn) => (turn.answerMs ?? 0) > (turn.latencyMs ?? Infinity));
  const rows = [
    ...PERCENTILES.filter(({ figure }) => figure === "latencyMs" || hasFiller).map((kind) =>
      percentileRow(baseline, run, kind, toleranceMs),
    ),
    ...shareRows(baseline, run, budget),
  ];
  // A P99 of few turns is only the slowest one, and some sources cannot judge turn-taking at all.
  const canBeTold = ({ name, before, after }: Row): boolean =>
    name === "p99"
      ? Math.min(before.length, after.length) >= TURNS_FOR_P99
      : name !== "accuracy" || before.length + after.length > 0;
  return rows.filter(canBeTold).map(judge);
}

/** The most that mean latency may have risen unseen, by the Compare view's interval. */
export function unseenRiseMs(baseline: Run, run: Run): number | null {
  const intervalOf = (turns: Run): Interval => {
    const measured = turns.filter((turn) => turn.latencyMs !== null);
    const mean = meanByCall(lotsOf(measured, (turn) => turn.latencyMs ?? 0));
    return { value: mean.value, ...meanBounds(mean) };
  };
  return differenceOf(intervalOf(baseline), intervalOf(run)).high;
}
