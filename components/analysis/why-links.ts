import type { WhySlow } from "../../lib/analysis/why-slow";
import type { Selection } from "../selection";
import type { Change } from "../use-view";

export const timeOf = (ms: number | null | undefined): string | undefined =>
  typeof ms === "number" ? new Date(ms).toISOString() : undefined;

/** For `view.turnsLink`: the users' turns in the selected time. */
export const turnsInTime = (selection: Selection | null): Change => ({
  from: timeOf(selection?.fromMs),
  to: timeOf(selection?.toMs),
  initiator: "user",
});

/** The selected turns. A bound on latency leaves out those with no audio, which have a link of their own. */
export const selectedTurns = (selection: Selection | null, { budget }: WhySlow): Change => ({
  ...turnsInTime(selection),
  minLatencyMs: selection ? (selection.minLatencyMs ?? undefined) : budget.totalMs + 1,
  maxLatencyMs: selection?.maxLatencyMs ?? undefined,
});
