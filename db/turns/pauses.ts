// Text rather than `Sql`, since the filter's bounds are.

/** A recording does not show the commit, only that the agent spoke too soon. */
export const WAS_CUT_OFF = "ifNull(committed_early, ifNull(outcome, '') = 'cut_off')";

/** The longest endpointing wait that cuts the user off. One who was cut off already is so at any shorter wait too. */
export const CUTTING_WAIT = `multiIf(NOT reports_pauses, NULL, ${WAS_CUT_OFF}, inf, arrayMax(pauses_ms))`;
