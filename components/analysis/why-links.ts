import type { WhySlow } from "../../lib/analysis/why-slow";
import type { Change } from "../hooks/use-view";
import { timeOf, type Selection } from "../shell/selection";

/** For `view.turnsLink`: the users' turns in the selected time. */
export const turnsInTime = (selection: Selection | null): Change => ({
  from: timeOf(selection?.fromMs),
  to: timeOf(selection?.toMs),
  initiator: "user",
});

/** The selected turns, the longest wait first. Where budgets differ no one bound fits, so the rest follow them. */
export const selectedTurns = (selection: Selection | null, { budget, budgetsDiffer }: WhySlow): Change => ({
  ...turnsInTime(selection),
  minWaitMs: selection ? (selection.minLatencyMs ?? 0) : budgetsDiffer ? 0 : budget.totalMs + 1,
  maxWaitMs: selection?.maxLatencyMs ?? undefined,
  _sort: "wait",
});
