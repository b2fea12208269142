import { z } from "zod";
import { notificationSchema, SEVERITIES } from "../notify/notification";

const ALERT_KINDS = ["slo", "threshold", "engine_queue", "engine_down", "release", "provider", "quiet"] as const;
export type AlertKind = (typeof ALERT_KINDS)[number];

const { figures, cause } = notificationSchema.shape;
const slo = z.string().describe("The name of the SLO or the rule.");
const kind = z.enum(ALERT_KINDS).describe("`slo`, or the type of the rule.");
const silencedUntil = z
  .string()
  .nullable()
  .describe("Until this time, no notification is sent when an incident of this SLO or rule opens or escalates.");

export const incidentSchema = z.object({
  id: z.string(),
  slo,
  kind,
  engine: z.string().optional().describe("For a rule on engines, each of which has incidents of its own."),
  severity: z.enum(SEVERITIES).describe("The highest severity that it reached."),
  openedAt: z.string(),
  escalatedAt: z.string().nullable().describe("When a ticket became a page."),
  resolvedAt: z.string().nullable(),
  resolution: z
    .enum(["recovered", "edited", "removed", "closed", "simulated"])
    .nullable()
    .describe(
      "Only `recovered` means that the problem ended. Otherwise its SLO or rule was `edited` or `removed`, someone `closed` it, or its `simulated` calls were removed.",
    ),
  summary: z.string().describe("What was wrong when it opened or escalated, in one sentence."),
  figures,
  cause: cause.describe("Null if none was found."),
  dashboardPath: z.string().describe("The dashboard at that time, such as /?from=…&to=…&service=support."),
  exampleTurnIds: z.array(z.string()).describe("Up to three."),
  silencedUntil,
});
export type Incident = z.infer<typeof incidentSchema>;

export const alertSchema = z.object({
  slo,
  state: z
    .enum(["ok", "pending", "firing", "no_data"])
    .describe("`pending` is a breach that is too brief, or on too few turns, to fire. See `problem` for `no_data`."),
  severity: z.enum(SEVERITIES).nullable().describe("Null unless it is firing."),
  kind,
  summary: z.string().describe("Its current status, in one sentence."),
  figures,
  cause: cause.describe("Taken from its open incident."),
  incident: incidentSchema.nullable().describe("Its open incident."),
  isRecovering: z.boolean().describe("It is firing, and its latest turns are good."),
  canClose: z.boolean().describe("Its incident stays open only because no data is arriving, so it may be closed."),
  silencedUntil,
  evaluatedAt: z.string().nullable(),
  problem: z
    .string()
    .nullable()
    .describe(
      "Why it cannot be relied on: a failed query, no evaluation, a late builder, a wrong clock, a filter that matches nothing, or a missing channel.",
    ),
});
export type Alert = z.infer<typeof alertSchema>;

/** An incident as it is stored. The silence is kept apart, because the API writes it and the evaluator the rest. */
export const incidentRecordSchema = z.object({
  // The first release named an incident's engine only in its cause.
  incident: incidentSchema.omit({ silencedUntil: true }).transform((incident) => {
    const engine =
      incident.engine ?? (incident.kind.startsWith("engine_") ? incident.cause?.dimension?.value : undefined);
    return engine === undefined ? incident : { ...incident, engine };
  }),
  version: z.number(),
  /** What was being measured, to tell when that has been edited. */
  definition: z.string(),
  /** Those who were told, or are about to be. */
  channels: z.array(z.string()),
  /** Saved with the change that they tell of, and taken off once the outbox has them. */
  unsent: z.array(notificationSchema),
  /** A service whose answers stopped. The incident cannot resolve until it answers again. */
  silentService: z.string().nullable(),
  /** It rests on simulated turns, and ends if they are removed. */
  isSimulated: z.boolean().default(false),
  /** It opened for a filter that matches nothing, and has told of nothing else. */
  isBroken: z.boolean().default(false),
});
export type IncidentRecord = z.infer<typeof incidentRecordSchema>;

/** A rule that is added to the file can take a stored SLO's name, so the name alone is not enough. */
export const alertKey = ({ slo, kind, engine }: Pick<Incident, "slo" | "kind" | "engine">): string =>
  `${kind === "slo" ? "slo" : "rule"}:${slo}${engine === undefined ? "" : `\n${engine}`}`;

/** Where a breach has not yet held for its rule's `for`, or all has not yet been well for `resolveAfter`. */
const timersSchema = z.object({
  breach: z.object({ sinceMs: z.number(), lastMs: z.number() }).nullable(),
  calmSinceMs: z.number().nullable(),
});
export type Timers = z.infer<typeof timersSchema>;
export const NO_TIMERS: Timers = { breach: null, calmSinceMs: null };

/** What the evaluator last found of one SLO or rule, for the API, which can run in another process. */
const standingSchema = alertSchema.pick({ state: true, summary: true, figures: true, problem: true }).extend({
  key: z.string(),
  definition: z.string(),
  /** It was evaluated, but something in its set-up is wrong. */
  fault: z.string().optional(),
  isRecovering: z.boolean().optional(),
  timers: timersSchema.default(NO_TIMERS),
});
export type Standing = z.infer<typeof standingSchema>;

export const evaluationSchema = z.object({
  atMs: z.number(),
  intervalMs: z.number(),
  standings: z.array(standingSchema),
});
export type Evaluation = z.infer<typeof evaluationSchema>;
