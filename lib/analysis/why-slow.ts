import { z } from "zod";
import { recordOf } from "../base/collections";
import { allowanceMs, budgetSchema, type Budget, type PerService } from "../budget/budget";
import { changeSchema, sampledShareSchema, valueSchema } from "../changes/change";
import { profileSchema, WAIT_PARTS, type Profile } from "./profile";

/** Which turns to explain. With no bounds, those over the budget. */
export interface Question {
  fromMs?: number;
  toMs?: number;
  minMs?: number;
  maxMs?: number;
  budget: Budget;
  /** Each turn is held to its own service's total. */
  totalsMs: PerService;
}

const SELECTIONS = ["over_budget", "time", "band"] as const;

export function selectionOf({ fromMs, toMs, minMs, maxMs }: Question): (typeof SELECTIONS)[number] {
  if (minMs !== undefined || maxMs !== undefined) return "band";
  return fromMs !== undefined || toMs !== undefined ? "time" : "over_budget";
}

const findingSchema = valueSchema.extend({
  and: valueSchema.nullable().describe("The second value, where only the pair is slow."),
  isChange: z.boolean().describe("It is the cause of a change. Otherwise the difference is always there."),
  alike: z.array(valueSchema).describe("Other values that pick out much the same turns."),
  isCause: z.boolean().describe("False for a difference that is real, but too small to be the reason."),
  explains: z.number().describe("The share of the slowness that would go with it."),
  fillsSelection: z.boolean().describe("It has nearly all the turns of its time, so `others` are from other times."),
  part: z.enum(WAIT_PARTS).nullable().describe("Where most of its extra wait is."),
  its: profileSchema.describe("Its turns in the selected time or the range. For a change, only while that lasted."),
  others: profileSchema.describe("The turns that it is compared with."),
});
export type Finding = z.infer<typeof findingSchema>;

export const whySlowSchema = z.object({
  selection: z.enum(SELECTIONS).describe("A band may be bounded in time too."),
  budget: budgetSchema,
  budgetsDiffer: z
    .boolean()
    .describe("The matching services have different budgets, so each turn is compared with its own."),
  conclusion: z
    .enum(["nothing_selected", "nothing_else", "not_slower", "cause", "queue", "stage"])
    .describe("With `queue`, a cause says whose requests queue. With `stage`, no dimension value explains it."),
  selected: profileSchema,
  rest: profileSchema,
  usual: profileSchema.describe("The rest, less the turns of any trouble where a time is selected."),
  yardstick: z
    .enum(["rest", "budget"])
    .describe("What the selected turns are compared with: `usual`, or the budget when hardly any turn is within it."),
  changes: z.array(changeSchema).describe("Those in the range, or in the selection. Largest first."),
  sampledShare: sampledShareSchema,
  part: z
    .enum(WAIT_PARTS)
    .nullable()
    .describe("That of the leading change, or else the one furthest above the baseline."),
  valuesTried: z.number().describe("Dimension values that were on enough calls to be tested."),
  findings: z.array(findingSchema).describe("Causes first, then by how much they explain."),
});
export type WhySlow = z.infer<typeof whySlowSchema>;

/** What the selected turns are held against. */
export function yardstickOf({
  yardstick,
  usual,
  budget,
}: Pick<WhySlow, "yardstick" | "usual" | "budget">): Pick<Profile, "waitMs" | "partsMs" | "queueMs"> {
  if (yardstick === "rest") return usual;
  const partsMs = recordOf(WAIT_PARTS, (part) => (part === "noAudio" ? 0 : allowanceMs(budget, part)));
  return { waitMs: budget.totalMs, partsMs, queueMs: null };
}
