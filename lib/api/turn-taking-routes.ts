import { z } from "zod";
import { spreadSchema } from "../overview/summary";
import { overlapRatesSchema, REACTIONS, reactionsSchema } from "../turn-taking/barge-ins";
import { endpointingSchema } from "../turn-taking/endpointing";
import { gapsSchema, judgementSchema } from "../turn-taking/outcomes";
import { TIER_BASES, tierCallSchema, TIERS, tierSchema } from "../turn-taking/tiers";
import { turnSchema } from "../turns/turn";
import { filterQuery } from "./filter";
import type { Route } from "./route";

const at = z.string().describe("The bucket's start.");
const limit = z.coerce.number().int().min(1).max(1000).default(10);
const tierBy = z
  .enum(TIER_BASES)
  .default("median")
  .describe("Which of a call's turns decides its tier. An unanswered turn is slower than any other.");

export const TURN_TAKING_ROUTES = {
  turnTaking: {
    method: "GET",
    path: "/api/v1/turn-taking",
    summary: "Turn-taking outcomes, in all and over time.",
    input: filterQuery,
    reply: z.object({
      turns: z.number(),
      userTurns: z.number(),
      total: judgementSchema,
      bucketMs: z.number(),
      points: z.array(judgementSchema.extend({ at })),
    }),
  },
  gaps: {
    method: "GET",
    path: "/api/v1/turn-taking/gaps",
    summary: "The distribution of gaps between the user's speech and the answer, negative ones too.",
    input: filterQuery,
    reply: gapsSchema,
  },
  tiers: {
    method: "GET",
    path: "/api/v1/turn-taking/tiers",
    summary: "Calls by latency tier. A call counts whole if any of its turns matches.",
    input: filterQuery.safeExtend({ tierBy }),
    reply: z.object({ tiers: z.array(tierSchema).describe("Only those that have calls.") }),
  },
  tierCalls: {
    method: "GET",
    path: "/api/v1/turn-taking/tier-calls",
    summary: "The calls of one latency tier: hang-ups first, then the newest.",
    input: filterQuery.safeExtend({ tierBy, latencyTier: z.enum(TIERS), limit }),
    reply: z.object({ calls: z.array(tierCallSchema) }),
  },
  endpointing: {
    method: "GET",
    path: "/api/v1/turn-taking/endpointing",
    summary: "Early commits at each endpointing wait, and what a longer or a shorter wait would have saved and cost.",
    input: filterQuery,
    reply: endpointingSchema,
  },
  turnsByTiming: {
    method: "GET",
    path: "/api/v1/turn-taking/turns",
    summary: "The newest turns with a given gap, commit, pause or barge-in strategy.",
    input: filterQuery.safeExtend({ limit }),
    reply: z.object({ turns: z.array(turnSchema) }),
  },
  bargeIns: {
    method: "GET",
    path: "/api/v1/barge-ins",
    summary: "The rate of each kind of overlap, and how quickly the agent gave way: in all, over time and by strategy.",
    input: filterQuery,
    reply: z.object({
      turns: z.number(),
      rates: overlapRatesSchema,
      targetsMs: z.record(z.enum(REACTIONS), z.number()),
      reactions: reactionsSchema.describe("Of true barge-ins."),
      strategies: z.array(reactionsSchema.extend({ strategy: z.string().nullable() })).describe("The 20 commonest."),
      bucketMs: z.number(),
      points: z.array(z.object({ at, rates: overlapRatesSchema, stopMs: spreadSchema })),
    }),
  },
} as const satisfies Record<string, Route>;
