// What requests used. It is stored without prices, so that a changed price list applies to history.
import { z } from "zod";

const amount = z.number().nullable();

export const amountsSchema = z.object({
  inputTokens: amount.describe("Cached and audio tokens included."),
  cachedTokens: amount,
  audioInputTokens: amount.describe("Those that were not cached."),
  outputTokens: amount.describe("Reasoning and audio tokens included."),
  audioOutputTokens: amount,
  characters: amount,
  audioMs: amount.describe("The audio that was recognised or made."),
  runningMs: amount.describe("How long the requests ran, less any reported queue time."),
});

export const MEASURES = amountsSchema.keyof().options;
export type Measure = (typeof MEASURES)[number];
/** Null is not reported. */
export type Amounts = z.infer<typeof amountsSchema>;

export const outputSchema = z.object({
  generatedMs: amount,
  heardMs: amount.describe("Given for an answer that was cut, or never began."),
  unheardMs: amount,
  unheardCharacters: amount.describe("Those of the TTS requests of which nothing was heard."),
  unheardTokens: amount.describe("The LLM's output, if nothing at all was heard."),
});

export const OUTPUT_FIGURES = outputSchema.keyof().options;
export type Output = z.infer<typeof outputSchema>;
