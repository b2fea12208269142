import type { Outcome } from "../lib/turn";

export const OUTCOME_MEANINGS: Record<Outcome, string> = {
  clean: "No clash, and no dead air",
  cut_off: "Spoke before the user had finished",
  collision: "So slow that both spoke at once",
  dead_air: "A long silence before or in the answer",
  unanswered: "The user waited, and heard nothing",
};
