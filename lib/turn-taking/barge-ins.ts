// How often users make a sound over an answer, and how quickly the agent gives way.
import { z } from "zod";
import { spreadSchema } from "../overview/summary";
import { OVERLAP_KINDS } from "../turns/turn";

export const REACTIONS = ["detect", "silence", "total"] as const;
export type Reaction = (typeof REACTIONS)[number];

/** Good agents need 150 to 300 ms of speech to decide, then fall silent within 80 ms. */
export const REACTION_TARGETS_MS: Record<Reaction, number> = { detect: 300, silence: 80, total: 380 };

export const overlapRatesSchema = z.record(
  z.enum(OVERLAP_KINDS),
  z.object({
    answers: z.number().describe("Answers with audio, from sources that can tell this kind."),
    affected: z.number().describe("Those with at least one overlap of this kind."),
    rate: z.number().nullable(),
  }),
);
export type OverlapRates = z.infer<typeof overlapRatesSchema>;

export const reactionsSchema = z.object({
  bargeIns: z.number(),
  times: z
    .record(z.enum(REACTIONS), z.object({ ms: spreadSchema, onTarget: z.number() }))
    .describe("detect: the sound's start to the decision. silence: from there to silence. total: both."),
});
export type Reactions = z.infer<typeof reactionsSchema>;
