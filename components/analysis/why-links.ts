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

/** The selected turns, the longest wait first. */
export function selectedTurns(view: View, { budget, budgetsDiffer }: WhySlow): Change {
  const selection = selectionIn(view);
  const band = selection
    ? { minWaitMs: selection.minLatencyMs ?? 0, maxWaitMs: selection.maxLatencyMs ?? undefined }
    : budgetsDiffer
      ? { overBudget: "wait" }
      : { minWaitMs: budget.totalMs + 1 };
  return { ...turnsInTime(view), ...band };
}
