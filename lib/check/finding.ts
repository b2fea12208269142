import type { Stage } from "../turns/turn";

/** `too_few` is also for a run in which too few of the turns could be measured. */
export type Status = "pass" | "fail" | "too_few";

export interface Cause {
  /** Null if the spans point to no stage. */
  stage: Stage | null;
  /** A sentence with no text from spans in it. */
  text: string;
  /** The dimension value, or the pair, whose turns are the slow ones. It holds text from spans. */
  values?: { name: string; value: string }[];
  /** The ids of a few calls that show it. */
  calls: string[];
}

/** One row of a check. */
export interface Finding {
  name: string;
  label: string;
  against: "limit" | "baseline";
  unit: "ms" | "share";
  /** Null if no turn reports it, or if a percentile falls on a turn that got no audio. */
  value: number | null;
  /** The limit, or the baseline's value. */
  reference: number | null;
  turns: number;
  status: Status;
  /** What was found, in a sentence with no text from spans. Null for a pass. */
  message: string | null;
  cause: Cause | null;
}
