import type { Outcome, OverlapKind } from "../../lib/turns/turn";

export const OUTCOME_COLOURS: Record<Outcome, string> = {
  clean: "var(--good)",
  cut_off: "light-dark(#8659c9, #b396ee)",
  collision: "light-dark(#d98a1f, #f0b055)",
  dead_air: "light-dark(#5f8fb0, #7fb0d1)",
  unanswered: "light-dark(#c93a46, #f2737c)",
};

export const OVERLAP_COLOURS: Record<OverlapKind, string> = {
  barge_in: "var(--accent)",
  false_barge_in: "light-dark(#d98a1f, #f0b055)",
  missed: "light-dark(#c93a46, #f2737c)",
  backchannel: "light-dark(#4d9a94, #63bdb5)",
};
