import type { ProblemReason } from "../../lib/spans/problems";

export interface Refusal {
  refused: RefusalReason;
  message: string;
}

export type RefusalReason = Extract<
  ProblemReason,
  "bad_request" | "real_in_demo" | "too_large" | "overloaded" | "storage_failed"
>;
