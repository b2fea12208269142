// The report on a period, as the API gives it and the outbox stores it.
import { z } from "zod";
import { verdictSchema } from "../analysis/comparison";
import { changeSchema } from "../changes/change";
import { coverageSchema } from "../overview/coverage";
import { sloSchema } from "../slo/slo";
import { standingSchema } from "../slo/standing";
import { STAGES } from "../turns/turn";

export const FIGURE_NAMES = ["latencyP50", "latencyP95", "latencyP99", "noAudio", "accuracy", "bargeInRate"] as const;
export type FigureName = (typeof FIGURE_NAMES)[number];

const figureSchema = z.object({
  value: z.number().nullable().describe("Null is not reported."),
  before: z.number().nullable(),
  verdict: verdictSchema.describe("Better or worse only where the difference is significant."),
});
export type Figure = z.infer<typeof figureSchema>;

const reportedSloSchema = z.object({
  ...sloSchema.pick({ name: true, indicator: true, objective: true, window: true, filter: true }).shape,
  standing: standingSchema.describe("Over the SLO's own window and filter, at the end of the period."),
});
export type ReportedSlo = z.infer<typeof reportedSloSchema>;

const bestFixSchema = z.object({
  stage: z.enum(STAGES).nullable().describe("With no budget, the longest stage of the slowest turns."),
  gainMs: z.number().nullable().describe("How much lower the P99 would be with that stage on budget."),
  text: z.string(),
});
export type BestFix = z.infer<typeof bestFixSchema>;

const serviceReportSchema = z.object({
  service: z.string().describe("Empty for spans with no service.name."),
  headline: z.string(),
  turns: z.number(),
  turnsBefore: z.number(),
  calls: z.number().nullable().describe("Null once some of the turns have expired."),
  silence: z
    .object({ lengthMs: z.number(), callsBefore: z.number().describe("In the same part of the period before.") })
    .nullable()
    .describe("Set if its calls stopped before the period's end, at a time when it used to have some."),
  figures: z.record(z.enum(FIGURE_NAMES), figureSchema),
  changes: z.array(changeSchema).describe("The three largest."),
  changesLeftOut: z.number(),
  slos: z.array(reportedSloSchema).describe("Those on this service alone."),
  budgetMs: z.number().nullable().describe("Null if none is set."),
  bestFix: bestFixSchema,
  coverage: coverageSchema,
  worstCalls: z
    .array(z.object({ conversationId: z.string(), at: z.string(), waitMs: z.number(), noAudio: z.boolean() }))
    .describe("The five with the longest wait in the period, each by that turn."),
  notes: z.array(z.string()),
});
export type ServiceReport = z.infer<typeof serviceReportSchema>;

export const reportSchema = z.object({
  from: z.string(),
  to: z.string(),
  baselineFrom: z.string().describe("The period before runs from here until `from`."),
  timeZone: z.string(),
  filter: z.record(z.string(), z.array(z.string())),
  services: z.array(serviceReportSchema).describe("The most urgent first, and then by turns."),
  servicesLeftOut: z.number().describe("A report covers the 50 busiest services, and 20 more that are in trouble."),
  slos: z.array(reportedSloSchema).describe("Those that are not on one of these services alone."),
  notes: z.array(z.string()),
});
export type Report = z.infer<typeof reportSchema>;
