// The answer of "Why slow?". docs/methods/changes.md gives the method.
import { pause } from "../base/pause";
import { figureOf } from "../budget/budget";
import type { Found } from "../changes/describe";
import { isTrouble, type History } from "../changes/find";
import { reporting } from "../changes/signal";
import { explainStretch } from "../changes/stretch";
import { countTestedValues } from "../changes/suspects";
import { dimensionReader, hasFlag, isAmong, isSameValue, rowsBetween, without } from "../changes/turn-table";
import type { Rows, RowTest, TurnTable } from "../changes/turn-table";
import { QUEUE_SHARE } from "../queueing/verdict";
import { chanceOfExcess, FEWEST_CALLS, meanOfRows } from "./by-call";
import { findingsOfChanges, hold, mixFindings, slownessIn, standingFindings, thresholdTests } from "./findings";
import type { Held, Slowness } from "./findings";
import { grownPart, profileOf, riseMs, type Profile } from "./profile";
import { selectionOf, yardstickOf, type Question, type WhySlow } from "./why-slow";

/** Fewer turns than this are no yardstick. */
const TURNS_FOR_YARDSTICK = 20;
/** A change answers for a selection if it made this share of its slowness. */
const TELLING_SHARE = 0.1;
/** A stretch of time is not clearly slower than the usual if luck would make it this slow more often than this. */
const LUCK = 0.05;

type Answer = Omit<WhySlow, "conclusion" | "part" | "budgetsDiffer" | "sampledShare" | "changes">;

/** How far a turn's wait is over its own service's budget. */
export function overBudgetReader(
  table: TurnTable,
  totalsMs: Question["totalsMs"],
): (row: number, waitMs?: number) => number {
  const serviceAt = dimensionReader(table, "service");
  return (row, waitMs = table.waitMs[row] ?? 0) => waitMs - figureOf(totalsMs, serviceAt(row));
}

/** Which turns a question is about. */
function selectionTest(table: TurnTable, question: Question): RowTest {
  const { fromMs = -Infinity, toMs = Infinity, minMs = 0, maxMs = Infinity } = question;
  const overMs = overBudgetReader(table, question.totalsMs);
  if (selectionOf(question) === "over_budget")
    return (row) => overMs(row) > 0 || (hasFlag(table, row, "noAudio") && hasFlag(table, row, "failed"));
  return (row) => {
    const [atMs, waitMs] = [table.atMs[row] ?? 0, table.waitMs[row] ?? 0];
    return atMs >= fromMs && atMs < toMs && waitMs >= minMs && waitMs < maxMs;
  };
}

function isClearlySlower(table: TurnTable, some: Rows, usual: Rows): boolean {
  const [inside, outside] = [meanOfRows(table, table.waitMs, some), meanOfRows(table, table.waitMs, usual)];
  // With too few calls for a test, the stages can still say where those calls' time went.
  if (Math.min(inside.callGroups, outside.callGroups) < FEWEST_CALLS) return inside.value > outside.value;
  return chanceOfExcess(inside, outside) < LUCK;
}

function conclusionOf(why: Answer, lead: Held | undefined, isSlower: boolean): Pick<WhySlow, "conclusion" | "part"> {
  const { selected, findings, selection } = why;
  const usual = yardstickOf(why);
  if (selected.waitMs === null) return { conclusion: "nothing_selected", part: null };
  if (usual.waitMs === null) return { conclusion: "nothing_else", part: null };
  const part = grownPart(selected.partsMs, usual.partsMs);
  const hasCause = findings.some(({ isCause }) => isCause);
  if (lead) {
    const { kind, stage } = lead.change;
    const failedPart = selection === "over_budget" && selected.noAudioTurns === 0 ? stage : part;
    return {
      conclusion: kind === "queueing" ? "queue" : hasCause ? "cause" : "stage",
      part: kind === "failing" ? failedPart : stage,
    };
  }
  if (!hasCause && !isSlower) return { conclusion: "not_slower", part };
  const queueRiseMs = (selected.queueMs ?? 0) - (usual.queueMs ?? 0);
  // A queue that the rest do not report cannot be said to have grown, if something else explains the turns.
  const isComparable = usual.queueMs !== null || !hasCause;
  const isQueue = isComparable && queueRiseMs >= QUEUE_SHARE * riseMs(selected.partsMs, usual.partsMs);
  return { conclusion: isQueue ? "queue" : hasCause ? "cause" : "stage", part };
}

function slownessOf(table: TurnTable, question: Question, inside: Rows, selected: Profile, usual: Profile): Slowness {
  const { minMs = 0, maxMs = Infinity } = question;
  const selection = selectionOf(question);
  const overMs = overBudgetReader(table, question.totalsMs);
  const of: Slowness["of"] = {
    time: (_: number, waitMs: number) => waitMs,
    band: (_: number, waitMs: number) => Number(waitMs >= minMs && waitMs < maxMs),
    // By how much, and not whether: that still tells turns apart when all of them are over.
    over_budget: (row: number, waitMs: number) => Math.max(overMs(row, waitMs), 0),
  }[selection];
  const terms = { table, of, isSelected: selectionTest(table, question) };
  const total =
    selection === "time" ? selected.turns * riseMs(selected.partsMs, usual.partsMs) : slownessIn(terms, inside);
  return { ...terms, total };
}

/** The rest of the range, less any trouble. A range that lies wholly in an incident has its usual outside it. */
function usualFor(table: TurnTable, rest: Rows, selected: Rows, isTroubled: RowTest): Rows {
  const quiet = rest.filter((row) => !isTroubled(row));
  if (quiet.length >= TURNS_FOR_YARDSTICK) return quiet;
  const outside = without(table, reporting(table.waitMs, table.rows), selected).filter((row) => !isTroubled(row));
  return outside.length >= TURNS_FOR_YARDSTICK ? outside : rest;
}

export async function explainSlowness(
  { table, found, inRange, ...history }: History,
  question: Question,
): Promise<Answer & Pick<WhySlow, "conclusion" | "part"> & { found: Found[] }> {
  const selection = selectionOf(question);
  const rows = reporting(table.waitMs, history.rows);
  const inside = rowsBetween(table, rows, question.fromMs, question.toMs);
  const isSelected = selectionTest(table, question);
  const restRows = rows.filter((row) => !isSelected(row));
  const troubles = found.filter(isTrouble);
  const isTroubled = isAmong(
    table,
    troubles.map((one) => one.rows),
  );
  const usualRows = selection === "time" ? usualFor(table, restRows, inside, isTroubled) : restRows;
  const [selected, rest] = [profileOf(table, rows.filter(isSelected), isSelected), profileOf(table, restRows)];
  const usual = usualRows === restRows ? rest : profileOf(table, usualRows);
  const slowness = slownessOf(table, question, inside, selected, usual);
  await pause();

  const candidates = (selection === "over_budget" ? inRange : inRange.filter(isTrouble)).map((one) =>
    hold(slowness, one, inside),
  );
  let changes =
    selection === "over_budget"
      ? candidates
      : candidates.filter(({ explains }) => explains >= TELLING_SHARE).sort((a, b) => b.explains - a.explains);
  const part = grownPart(selected.partsMs, usual.partsMs);
  if (selection === "time" && changes.length === 0 && part !== null) {
    const stretch = explainStretch(table, part === "noAudio" ? null : part, inside, usualRows);
    changes = stretch ? [hold(slowness, stretch, inside)] : [];
  }
  await pause();

  const calm = (selection === "time" ? rows : inside).filter((row) => !isTroubled(row));
  const tests = selection === "band" ? [isSelected] : thresholdTests(overBudgetReader(table, question.totalsMs), calm);
  const isSlower = selection === "time" && isClearlySlower(table, inside, usualRows);
  const standing =
    selection !== "time"
      ? standingFindings(slowness, calm, tests)
      : isSlower && changes.length === 0
        ? mixFindings(slowness, calm, tests, inside)
        : [];
  const ofChanges = findingsOfChanges(slowness, changes.filter(isTrouble));
  const findings = [
    ...ofChanges,
    ...standing
      .filter((one) => !ofChanges.some((other) => isSameValue(one, other)))
      .sort((a, b) => Number(b.isCause) - Number(a.isCause) || b.explains - a.explains),
  ];

  const why: Answer = {
    ...{ selection, budget: question.budget, selected, rest, usual, findings },
    yardstick: selection === "over_budget" && restRows.length < TURNS_FOR_YARDSTICK ? "budget" : "rest",
    valuesTried: countTestedValues(table, inside),
  };
  const isClear = selection === "time" ? isSlower : (selected.waitMs ?? 0) > (yardstickOf(why).waitMs ?? 0);
  return { ...why, found: changes, ...conclusionOf(why, changes.find(isTrouble), isClear) };
}
