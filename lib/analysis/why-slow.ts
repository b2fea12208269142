import { z } from "zod";
import { recordOf, sum } from "../base/collections";
import { allowanceMs, budgetSchema, type Budget, type PerService } from "../budget/budget";
import { QUEUE_SHARE } from "../queueing/verdict";
import { STAGES, type Stage } from "../turns/turn";

/** What a wait is made of. A turn with no audio has no stages, so all of its wait is `noAudio`. */
export const WAIT_PARTS = [...STAGES, "noAudio"] as const;
export type WaitPart = (typeof WAIT_PARTS)[number];

/** Fewer turns within budget than this are no yardstick for those over it. */
const TURNS_FOR_YARDSTICK = 20;

/** Which turns to explain. With no bounds, those over the budget. */
export interface Question {
  fromMs?: number;
  toMs?: number;
  minMs?: number;
  maxMs?: number;
  budget: Budget;
  /** Each turn is held to its own service's total. */
  totalsMs: PerService;
  /** For a selected time: explain this stage's rise, and not the whole wait's. */
  stage?: Stage;
}

const SELECTIONS = ["over_budget", "time", "band"] as const;

export function selectionOf({ fromMs, toMs, minMs, maxMs }: Question): (typeof SELECTIONS)[number] {
  if (minMs !== undefined || maxMs !== undefined) return "band";
  return fromMs !== undefined || toMs !== undefined ? "time" : "over_budget";
}

const figure = z.number().nullable();

export const profileSchema = z.object({
  turns: z.number().describe("Turns with a known wait: a latency, or a wait for audio that never came."),
  calls: z.number(),
  selectedTurns: z.number(),
  noAudioTurns: z.number(),
  unansweredTurns: z.number().describe("Those with no audio whose outcome is unanswered."),
  stuckStage: z.enum(STAGES).nullable().describe("The stage that the turns with no audio most often waited for."),
  failedTurns: z.number(),
  asrIncludesSilence: z.boolean(),
  fallbackFrom: z.string().nullable().describe("The provider that those most often fell back from."),
  waitMs: figure.describe("The mean. A turn with no audio counts for as long as its caller waited."),
  partsMs: z.record(z.enum(WAIT_PARTS), figure).describe("Means, which add up to waitMs. Null is not reported."),
  queueMs: figure.describe("The mean time in an engine's queue, which is part of the stages' time."),
});
export type Profile = z.infer<typeof profileSchema>;

const valueSchema = z.object({ name: z.string().describe("A dimension, or `failed`."), value: z.string() });

const findingSchema = valueSchema.extend({
  alike: z.array(valueSchema).describe("Other values that pick out much the same turns."),
  isCause: z.boolean().describe("False for a difference that is real, but too small to be the reason."),
  explains: z.number().describe("The share of the slowness that goes with it, beyond the findings made before it."),
  fillsSelection: z.boolean().describe("It has nearly all the selected time's turns; `others` are from the rest."),
  part: z.enum(WAIT_PARTS).nullable().describe("Where most of its extra wait is."),
  its: profileSchema.describe("Its turns in the selected time, or in the range if no time is selected."),
  others: profileSchema.describe("The turns there that do not have it."),
});
export type Finding = z.infer<typeof findingSchema>;

export const whySlowSchema = z.object({
  selection: z.enum(SELECTIONS).describe("A band may be bounded in time too."),
  budget: budgetSchema,
  budgetsDiffer: z.boolean().describe("The matching services have different budgets, so each turn is held to its own."),
  conclusion: z
    .enum(["nothing_selected", "nothing_else", "not_slower", "cause", "queue", "stage"])
    .describe("With `queue`, a cause says whose requests queue. With `stage`, no dimension value explains it."),
  selected: profileSchema,
  rest: profileSchema,
  yardstick: z.enum(["rest", "budget"]).describe("The budget, when hardly any turn is within it."),
  part: z.enum(WAIT_PARTS).nullable().describe("The part of the wait that is furthest above the yardstick."),
  valuesTried: z.number().describe("Dimension values that were on enough calls to be tested."),
  findings: z.array(findingSchema).describe("Causes first, then by how much they explain."),
});
export type WhySlow = z.infer<typeof whySlowSchema>;

type Parts = Profile["partsMs"];

export function grownPart(parts: Parts, before: Parts): WaitPart | null {
  const growth = (part: WaitPart): number => (parts[part] ?? 0) - (before[part] ?? 0);
  return WAIT_PARTS.filter((part) => growth(part) > 0).sort((a, b) => growth(b) - growth(a))[0] ?? null;
}

/** The rise of the parts that rose. Trouble in another stage, at another time, must not cancel it. */
export const riseMs = (parts: Parts, before: Parts): number =>
  sum(WAIT_PARTS.map((part) => Math.max((parts[part] ?? 0) - (before[part] ?? 0), 0)));

/** Only its turns have the client's report, and the network and playout in that are most of their extra wait. */
export function isOnlyMeasuredApart({ its, others }: Pick<Finding, "its" | "others">): boolean {
  const { transport, playout } = its.partsMs;
  if (transport === null || others.partsMs.transport !== null) return false;
  return transport + (playout ?? 0) > ((its.waitMs ?? 0) - (others.waitMs ?? 0)) / 2;
}

/** What the selected turns are held against. */
export function yardstickOf({
  yardstick,
  rest,
  budget,
}: Pick<WhySlow, "yardstick" | "rest" | "budget">): Pick<Profile, "waitMs" | "partsMs" | "queueMs"> {
  if (yardstick === "rest") return rest;
  const partsMs = recordOf(WAIT_PARTS, (part) => (part === "noAudio" ? 0 : allowanceMs(budget, part)));
  return { waitMs: budget.totalMs, partsMs, queueMs: null };
}

type Evidence = Pick<WhySlow, "selection" | "budget" | "selected" | "rest" | "findings">;

/** `isClear` is false for a stretch of time that could be this slow by luck. */
export function conclude(evidence: Evidence, isClear: boolean): Pick<WhySlow, "conclusion" | "yardstick" | "part"> {
  const { selection, budget, selected, rest, findings } = evidence;
  const yardstick = selection === "over_budget" && rest.turns < TURNS_FOR_YARDSTICK ? "budget" : "rest";
  const usual = yardstickOf({ yardstick, rest, budget });
  if (selected.waitMs === null) return { conclusion: "nothing_selected", yardstick, part: null };
  if (usual.waitMs === null) return { conclusion: "nothing_else", yardstick, part: null };
  const extraMs = selected.waitMs - usual.waitMs;
  const part = grownPart(selected.partsMs, usual.partsMs);
  const hasCause = findings.some((finding) => finding.isCause);
  if (!hasCause && (extraMs <= 0 || !isClear)) return { conclusion: "not_slower", yardstick, part };
  const queueRiseMs = (selected.queueMs ?? 0) - (usual.queueMs ?? 0);
  // A queue that the rest do not report cannot be said to have grown, if something else explains the turns.
  const isComparable = usual.queueMs !== null || !hasCause;
  const isQueue = isComparable && queueRiseMs >= QUEUE_SHARE * riseMs(selected.partsMs, usual.partsMs);
  return { conclusion: isQueue ? "queue" : hasCause ? "cause" : "stage", yardstick, part };
}
