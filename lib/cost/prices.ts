// The operator's price list, and what it makes of a request's usage.
import { z } from "zod";
import { HOUR_MS } from "../base/duration";
import type { Measure } from "./usage";

const price = (meaning: string) => z.number().min(0).max(1e12).optional().describe(meaning);

const unitPricesSchema = z.strictObject({
  perMillionInputTokens: price("For a million input tokens."),
  perMillionCachedTokens: price("For a million input tokens read from the cache. By default, as other input."),
  perMillionAudioInputTokens: price("For a million uncached audio input tokens. By default, as other input."),
  perMillionOutputTokens: price("For a million output tokens, reasoning included."),
  perMillionAudioOutputTokens: price("For a million audio output tokens. By default, as other output."),
  perMillionCharacters: price("For a million characters of text to speak."),
  perAudioSecond: price("For a second of audio, recognised or made."),
  perGpuHour: price("For an hour of one GPU. Requests are charged their running time, divided by requestsPerGpu."),
});

export const PRICE_UNITS = unitPricesSchema.keyof().options;
export type PriceUnit = (typeof PRICE_UNITS)[number];

export const modelPriceSchema = z
  .strictObject({
    model: z.string().min(1).describe("As the spans name it."),
    provider: z.string().min(1).optional().describe("Without it, the entry is for any provider that has none."),
    ...unitPricesSchema.shape,
    requestsPerGpu: z
      .number()
      .min(0.001)
      .optional()
      .describe("How many requests one GPU runs at once, on average. By default 1."),
  })
  .superRefine((entry, context) => {
    const given = PRICE_UNITS.filter((unit) => entry[unit] !== undefined);
    if (given.length === 0) context.addIssue(`give at least one of ${PRICE_UNITS.join(", ")}. A price of 0 means free`);
    // Half a price would make the other half of every request look free.
    const hasBoth = given.includes("perMillionInputTokens") && given.includes("perMillionOutputTokens");
    if (given.some((unit) => unit.endsWith("Tokens")) && !hasBoth)
      context.addIssue("give both perMillionInputTokens and perMillionOutputTokens. A price of 0 means free");
    if (entry.requestsPerGpu !== undefined && entry.perGpuHour === undefined)
      context.addIssue("give perGpuHour too, or take requestsPerGpu away");
  });

export const pricesSchema = z
  .strictObject({
    currency: z
      .string()
      .regex(/^[A-Z]{3}$/, "use a code such as USD or EUR")
      .default("USD"),
    models: z
      .array(modelPriceSchema)
      .refine(
        (models) =>
          new Set(models.map(({ model, provider }) => JSON.stringify([model, provider]))).size === models.length,
        "list each model once for each provider",
      )
      .default([])
      .describe("A model that is not listed shows as unpriced. All of an entry's prices are added up."),
  })
  .prefault({});

export type Prices = z.infer<typeof pricesSchema>;
export type ModelPrice = z.infer<typeof modelPriceSchema>;

export function priceOf({ models }: Prices, provider: string | null, model: string | null): ModelPrice | undefined {
  const named = models.filter((entry) => entry.model === model);
  return named.find((entry) => entry.provider === provider) ?? named.find((entry) => entry.provider === undefined);
}

/** The cost of one of each measure. Cached and audio tokens are also in their totals, so theirs is the difference. */
export function ratesOf(entry: ModelPrice): Record<Measure, number> {
  const { perMillionInputTokens: input = 0, perMillionOutputTokens: output = 0 } = entry;
  return {
    inputTokens: input / 1e6,
    cachedTokens: ((entry.perMillionCachedTokens ?? input) - input) / 1e6,
    audioInputTokens: ((entry.perMillionAudioInputTokens ?? input) - input) / 1e6,
    outputTokens: output / 1e6,
    audioOutputTokens: ((entry.perMillionAudioOutputTokens ?? output) - output) / 1e6,
    characters: (entry.perMillionCharacters ?? 0) / 1e6,
    audioMs: (entry.perAudioSecond ?? 0) / 1000,
    runningMs: (entry.perGpuHour ?? 0) / (entry.requestsPerGpu ?? 1) / HOUR_MS,
  };
}

/** Whether the cost is unknown without this measure. Providers leave out the cached count when nothing was cached. */
export const needs = (entry: ModelPrice, measure: Measure): boolean =>
  measure !== "cachedTokens" && ratesOf(entry)[measure] !== 0;
