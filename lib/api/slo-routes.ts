import { z } from "zod";
import { SEVERITIES } from "../notify/notification";
import { proposalSchema } from "../slo/proposal";
import { definedSloSchema, sloSchema } from "../slo/slo";
import { countsSchema, sloPointSchema, standingSchema } from "../slo/standing";
import { turnSchema } from "../turns/turn";
import { TIME_RANGE } from "./filter";
import type { Route } from "./route";

const byName = z.object({ id: z.string().describe("The SLO's name.") });

const burnSchema = z.object({
  severity: z.enum(SEVERITIES),
  burnRate: z.number().describe("It alerts when the burn rate in both windows exceeds this."),
  longMs: z.number(),
  shortMs: z.number(),
  long: countsSchema,
  short: countsSchema,
});

const reportSchema = z.object({
  standing: standingSchema,
  bucketMs: z.number(),
  points: z.array(sloPointSchema).describe("From the first counted turn until now, empty buckets included."),
  burns: z.array(burnSchema).describe("The current status of each pair of burn rate windows."),
});
export type SloReport = z.infer<typeof reportSchema>;

/** A whole SLO will do, so that one can be tried as it is about to be sent. */
const draftSchema = sloSchema.partial({ name: true });

export const MOST_BAD_TURNS = 1000;

export const SLO_ROUTES = {
  slos: {
    method: "GET",
    path: "/api/v1/slos",
    summary: "Every SLO and goal, by name.",
    input: z.object({}),
    reply: z.object({ slos: z.array(definedSloSchema) }),
  },
  createSlo: {
    method: "POST",
    path: "/api/v1/slos",
    summary: "Stores a new SLO.",
    input: z.object({}),
    body: sloSchema,
    reply: definedSloSchema,
  },
  slo: {
    method: "GET",
    path: "/api/v1/slos/:id",
    summary: "An SLO, and its status over its window.",
    input: byName,
    reply: reportSchema.extend({ slo: definedSloSchema }),
  },
  editSlo: {
    method: "PUT",
    path: "/api/v1/slos/:id",
    summary: "Replaces a stored SLO. Its name cannot change, because its incidents refer to it.",
    input: byName,
    body: draftSchema.extend({
      origin: definedSloSchema.shape.origin.optional().describe("Ignored."),
      revision: z
        .string()
        .optional()
        .describe("The revision that was read. If the SLO has changed since, the reply is 409."),
    }),
    reply: definedSloSchema,
  },
  deleteSlo: {
    method: "DELETE",
    path: "/api/v1/slos/:id",
    summary: "Removes a stored SLO, and returns it. Its past incidents stay.",
    input: byName,
    reply: definedSloSchema,
  },
  badTurns: {
    method: "GET",
    path: "/api/v1/slos/:id/turns",
    summary: "The turns that spent an SLO's error budget, within its window.",
    input: byName.extend({
      ...TIME_RANGE,
      sort: z.enum(["newest", "worst"]).default("newest").describe("worst lists turns with no measured time first."),
      limit: z.coerce.number().int().min(1).max(MOST_BAD_TURNS).default(100),
    }),
    reply: z.object({
      bad: z.number().describe("How many there are in the range."),
      turns: z.array(
        turnSchema.extend({
          valueMs: z.number().nullable().describe("The time that was compared with the threshold."),
        }),
      ),
    }),
  },
  previewSlo: {
    method: "POST",
    path: "/api/v1/slo-preview",
    summary: "How an SLO would have done on past turns, and when its burn rates would have alerted. Stores nothing.",
    role: "viewer",
    input: z.object({}),
    body: draftSchema,
    reply: reportSchema.extend({
      replayedFrom: z
        .string()
        .nullable()
        .describe("The first counted turn of the window, or of a week if that is longer."),
      incidents: z.array(
        z.object({
          severity: z.enum(SEVERITIES).describe("The highest severity that it would have reached."),
          openedAt: z.string(),
          escalatedAt: z.string().nullable(),
          resolvedAt: z.string().nullable(),
          burn: burnSchema.describe("What would have opened or escalated it."),
        }),
      ),
    }),
  },
  proposeThreshold: {
    method: "POST",
    path: "/api/v1/slo-proposal",
    summary:
      "The strictest round threshold that past turns would have met with a margin. The threshold in the request is ignored.",
    role: "viewer",
    input: z.object({}),
    body: draftSchema,
    reply: z.object({
      proposal: proposalSchema.nullable().describe("Null if no turn has a time, or no threshold would have been met."),
    }),
  },
} as const satisfies Record<string, Route>;
