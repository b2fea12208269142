import { z } from "zod";

const price = (unit: string) => z.number().min(0).optional().describe(`The price of ${unit}.`);

export const pricesSchema = z
  .strictObject({
    currency: z
      .string()
      .regex(/^[A-Z]{3}$/, "use a code such as USD or EUR")
      .default("USD"),
    models: z
      .array(
        z.strictObject({
          model: z.string().min(1),
          provider: z.string().min(1).optional(),
          perMillionInputTokens: price("a million input tokens"),
          perMillionCachedTokens: price("a million cached input tokens"),
          perMillionOutputTokens: price("a million output tokens"),
          perMillionCharacters: price("a million characters"),
          perAudioSecond: price("a second of audio"),
          perGpuHour: price("an hour of a request's running time"),
        }),
      )
      .default([]),
  })
  .prefault({});
