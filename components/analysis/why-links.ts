import type { WhySlow } from "../../lib/analysis/why-slow";
import { selectionIn, timesIn } from "../charts/selection";
import type { Change, View } from "../hooks/use-view";

/** The turns that the analysis reads in the selected time: the users' turns that have a wait. */
export const turnsInTime = (view: View): Change => ({
  ...timesIn(view, selectionIn(view)),
  initiator: "user",
  minWaitMs: 0,
  _sort: "wait",
});

/** `standInMs` took the place of a budget, where none is set. */
export type Why = WhySlow & { standInMs?: number };

/** The selected turns, the longest wait first. */
export function selectedTurns(view: View, { standInMs }: Why): Change {
  const selection = selectionIn(view);
  const band = selection
    ? { minWaitMs: selection.minLatencyMs ?? 0, maxWaitMs: selection.maxLatencyMs ?? undefined }
    : { overBudget: "wait", budget: standInMs };
  return { ...turnsInTime(view), ...band };
}
