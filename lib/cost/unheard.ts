import { z } from "zod";

export const UNHEARD_CAUSES = ["barge_in", "never_played", "other"] as const;
export type UnheardCause = (typeof UNHEARD_CAUSES)[number];

const amount = z.number().nullable();

/** Amounts are scaled by each service's sampleRate, and null where nothing says. */
export const wasteSchema = z.object({
  answers: z.number().describe("Those with something unheard, as received."),
  audioMs: amount,
  tokens: amount.describe("An estimate: the LLM's output tokens × the share of the audio that was not heard."),
  characters: amount.describe("An estimate, made in the same way."),
  cost: amount.describe("An estimate. The LLM's prompt counts only if nothing at all was heard."),
  isLowerBound: z.boolean().describe("Some of the cost is unpriced, or its usage was not reported."),
});
export type Waste = z.infer<typeof wasteSchema>;

export const unheardSchema = z.object({
  answers: z.number().describe("Turns in which the agent spoke, or set out to."),
  reportingAnswers: z.number().describe("Those that tell how much was heard. All else rests on these."),
  generatedMs: amount,
  countedTokens: amount.describe("The part of the tokens that was counted, not estimated."),
  countedCharacters: amount,
  isScaled: z.boolean(),
  waste: wasteSchema,
  causes: z.array(wasteSchema.extend({ cause: z.enum(UNHEARD_CAUSES) })),
  longest: z.array(z.object({ id: z.string(), at: z.string(), unheardMs: z.number() })),
});
export type Unheard = z.infer<typeof unheardSchema>;
