import type { TurnOrder } from "../api/filter";
import type { Turn } from "../turns/turn";

/** The orders that put the greatest of one duration first. */
export type DurationOrder = Exclude<TurnOrder, "oldest" | "newest" | "slowest">;

export const isDurationOrder = (order: TurnOrder): order is DurationOrder =>
  order !== "oldest" && order !== "newest" && order !== "slowest";

/** The duration that an order goes by. This must agree with the SQL in db/queries/lists/turns.ts. */
export function sortedDuration(turn: Turn, order: DurationOrder): number | null {
  switch (order) {
    case "wait":
      return turn.waitMs;
    case "answer":
      return turn.answerMs;
    case "silence":
      return turn.longestSilenceMs;
    case "queue":
      return turn.queueMs;
    default:
      return turn.stagesMs[order];
  }
}
