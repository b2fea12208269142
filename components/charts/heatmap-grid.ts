// Where a heatmap's cells lie, and which turns a rectangle of them stands for.
import { greatest, least, sum } from "../../lib/base/collections";
import { bandOf, type Heatmap } from "../../lib/overview/heatmap";
import type { Selection } from "./selection";
import type { Box } from "./use-brush";

export interface Grid {
  columns: number;
  rows: number;
  /** By column, then by row from the bottom. */
  counts: number[][];
  /** Each row's lower limit. */
  rowStartsMs: number[];
  /** From 0 at the bottom to 1 at the top. */
  heightOf(latencyMs: number): number;
  turnsIn(box: Box): number;
  selectionOf(box: Box): Selection;
  /** Null when the selection lies outside the grid. */
  boxOf(selection: Selection): Box | null;
}

const SPARE_BANDS = 1;
const LEAST_ROWS = 10;

/** Shows the bands that hold turns, and the budget's. */
export function gridOf({ bucketMs, bandStartsMs, points }: Heatmap, budgetMs: number | null): Grid {
  const used = bandStartsMs.flatMap((_, band) => (points.some(({ turns }) => turns[band]) ? [band] : []));
  if (budgetMs !== null || used.length === 0) used.push(bandOf(budgetMs ?? 500));
  const [lowestUsed, highestUsed] = [least(used) ?? 0, greatest(used) ?? 0];
  const spare = Math.max(SPARE_BANDS, Math.ceil((LEAST_ROWS - (highestUsed - lowestUsed + 1)) / 2));
  const lowest = Math.max(lowestUsed - spare, 0);
  const rowStartsMs = bandStartsMs.slice(lowest, highestUsed + spare + 1);
  const counts = points.map(({ turns }) => turns.slice(lowest, lowest + rowStartsMs.length));
  const [columns, rows] = [points.length, rowStartsMs.length];
  const firstMs = Date.parse(points[0]?.at ?? "");
  const columnOf = (ms: number): number => Math.floor((ms - firstMs) / bucketMs);
  return {
    columns,
    rows,
    counts,
    rowStartsMs,
    heightOf(latencyMs) {
      const band = bandOf(latencyMs);
      const [start = 0, end = Infinity] = bandStartsMs.slice(band);
      return (band - lowest + (latencyMs - start) / (end - start)) / rows;
    },
    turnsIn: ({ left, right, bottom, top }) =>
      sum(counts.slice(left, right + 1).flatMap((column) => column.slice(bottom, top + 1))),
    // A rectangle that touches the top or the bottom is open there, so that it also takes turns that come later.
    selectionOf: ({ left, right, bottom, top }) => ({
      fromMs: firstMs + left * bucketMs,
      toMs: firstMs + (right + 1) * bucketMs,
      minLatencyMs: bottom === 0 ? null : (rowStartsMs[bottom] ?? null),
      maxLatencyMs: rowStartsMs[top + 1] ?? null,
    }),
    boxOf({ fromMs, toMs, minLatencyMs, maxLatencyMs }) {
      const box = {
        left: Math.max(columnOf(fromMs ?? -Infinity), 0),
        right: Math.min(columnOf((toMs ?? Infinity) - 1), columns - 1),
        bottom: Math.max(bandOf(minLatencyMs ?? 0) - lowest, 0),
        top: Math.min(bandOf((maxLatencyMs ?? Infinity) - 1) - lowest, rows - 1),
      };
      return box.left <= box.right && box.bottom <= box.top ? box : null;
    },
  };
}
