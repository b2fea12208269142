import { z } from "zod";
import { OUTCOMES, turnSchema } from "../turns/turn";

export const CONVERSATION_ORDERS = ["worst", "newest", "oldest", "longest", "turns", "trouble"] as const;
export type ConversationOrder = (typeof CONVERSATION_ORDERS)[number];

/** A call in a list. Its figures are of all its turns, whichever of them matched. */
export const listedConversationSchema = z.object({
  id: z.string(),
  startedAt: z.string().describe("The first known moment of its turns."),
  lengthMs: z.number().describe("From then to their last known moment."),
  turns: z.number(),
  outcomes: z.record(z.enum(OUTCOMES), z.number()).describe("Turns whose outcome is unknown are in none of these."),
  ended: z.boolean().describe("A span has shown that the call is over."),
  endReason: z.string().nullable(),
  worstTurn: turnSchema
    .pick({ asrIncludesSilence: true, id: true, latencyMs: true, stagesMs: true })
    .extend({ waitMs: z.number().describe("Its latency, or if it got no audio, its wait."), service: z.string() })
    .nullable()
    .describe("The turn with the longest wait; null if none was measured."),
  dimensions: z.record(z.string(), z.array(z.string())).describe("Every value that its turns have."),
});

export type ListedConversation = z.infer<typeof listedConversationSchema>;
