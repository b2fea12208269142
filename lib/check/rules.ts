import type { Budget } from "../budget/budget";
import type { Run } from "./run";

export interface Rules {
  p99Ms?: number;
  minAccuracy?: number;
  maxNoAudio: number;
  baseline?: Run;
  toleranceMs: number;
  /** Only names the stage behind a broken limit. */
  budget: Budget;
}

export const DEFAULT_RULES = { maxNoAudio: 0.2, toleranceMs: 30 } satisfies Partial<Rules>;
