// A figure of each turn that is watched for changes: a stage's time, or whether the turn failed.
import { STAGES, type Stage } from "../turns/turn";
import { hasFlag, thinEvenly, type Column, type Rows, type TurnTable } from "./turn-table";

export interface Signal {
  table: TurnTable;
  values: Column;
  /** Null where the values are 1 for a bad turn and 0 for a good one. */
  stage: Stage | null;
}

/** While the LLM writes its first sentence, the time is the LLM's. */
export const blamedStage = (stage: Stage): Stage => (stage === "chunking" ? "llm" : stage);
export const BLAMED_STAGES = STAGES.filter((stage) => blamedStage(stage) === stage);

export function stageSignal(table: TurnTable, stage: Stage): Signal {
  const { stagesMs } = table;
  const values =
    stage === "llm"
      ? stagesMs.llm.map((ms, row) => (ms === null ? null : ms + (stagesMs.chunking[row] ?? 0)))
      : stagesMs[stage];
  return { table, stage, values };
}

export const isFailure = (table: TurnTable, row: number): boolean =>
  hasFlag(table, row, "failed") || hasFlag(table, row, "noAudio");

export const failureSignal = (table: TurnTable): Signal => ({
  table,
  stage: null,
  values: table.rows.map((row) => (isFailure(table, row) ? 1 : table.waitMs[row] === null ? null : 0)),
});

export const reporting = (column: Column, rows: Rows): Rows => rows.filter((row) => typeof column[row] === "number");

/** NaN with no rows. What is not reported counts as 0. */
export function meanOf(column: Column, rows: Rows, low = -Infinity, high = Infinity): number {
  let total = 0;
  for (const row of rows) total += Math.min(Math.max(column[row] ?? 0, low), high);
  return total / rows.length;
}

const MOST_SORTED = 3000;

/** Of at most `most` rows, evenly spread. */
export const sortedValues = (column: Column, rows: Rows, most = MOST_SORTED): Float64Array =>
  new Float64Array(thinEvenly(rows, most).map((row) => column[row] ?? 0)).sort();

/** The nearest rank, for a share from 0 to 1. */
export const quantile = (sorted: Float64Array, share: number): number =>
  sorted[Math.max(Math.ceil(share * sorted.length - 1e-9), 1) - 1] ?? NaN;
