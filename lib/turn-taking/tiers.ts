// Calls, sorted into tiers by how long their callers had to wait.
import { z } from "zod";
import { spreadSchema } from "../overview/summary";
import { judgementSchema } from "./outcomes";

export const TIER_EDGES_MS = [300, 500, 800, 1500];
/** One for each band between those edges, and two for the calls that have no figure. */
export const TIERS = ["0-300", "300-500", "500-800", "800-1500", "1500-up", "unanswered", "unmeasured"] as const;
export type TierName = (typeof TIERS)[number];

export const TIER_BASES = ["median", "slowest"] as const;
export type TierBasis = (typeof TIER_BASES)[number];

export const tierSchema = z.object({
  tier: z.enum(TIERS),
  calls: z.number(),
  turnTaking: judgementSchema,
  answers: z.number().describe("Answers with audio, from sources that can tell a barge-in."),
  answersBargedInto: z.number(),
  lengthMs: spreadSchema.describe("Of the calls that are known to be over."),
  endingsKnown: z.number().describe("Calls that are over, and whose source tells whether the last turn was answered."),
  hangUps: z.number().describe("Those whose last turn was unanswered."),
  endReasons: z.array(z.object({ reason: z.string(), calls: z.number() })).describe("The commonest first."),
  scores: z.array(z.object({ name: z.string(), calls: z.number(), mean: z.number() })),
});
export type Tier = z.infer<typeof tierSchema>;

export const tierCallSchema = z.object({
  conversationId: z.string(),
  at: z.string().describe("The start of its first turn."),
  turns: z.number(),
  unanswered: z.number(),
  latencyMs: z.number().nullable().describe("What put it in its tier."),
  lengthMs: z.number().nullable().describe("Null until the call is known to be over."),
  hungUp: z.boolean(),
  endReason: z.string().nullable(),
  scores: z.record(z.string(), z.number()),
});
export type TierCall = z.infer<typeof tierCallSchema>;
