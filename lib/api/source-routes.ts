import { z } from "zod";
import { coverageSchema } from "../overview/coverage";
import { periodCountsSchema } from "../overview/periods";
import { SIGNALS } from "../sources/signals";
import { filterQuery } from "./filter";
import type { Route } from "./route";

export const turnFactsSchema = z.object({
  service: z.string().describe("Empty for spans with no service.name."),
  source: z.string().nullable().describe("The most common source, or null if the service's spans gave no turn."),
  turns: z.number(),
  calls: z.number(),
  utterances: coverageSchema.describe("As a summary's `coverage`."),
  ...periodCountsSchema.pick({ fromFramework: true, fromAddOn: true }).shape,
  timedTwice: z.number().describe("Turns with a latency both from their spans and from a recording."),
  unseenMs: z.number().nullable().describe("The median of how much longer it is in the recording."),
  coverage: z.record(z.enum(SIGNALS), z.object({ reported: z.number(), of: z.number() })),
});

export const spanFactsSchema = z.object({
  lastReceivedAt: z.string().nullable(),
  spans: z.array(z.object({ name: z.string(), count: z.number() })).describe("The 30 most common names."),
  droppedAttributes: z
    .array(z.string())
    .describe("Names whose values were removed as possible content, in a sample of the spans."),
  truncatedSpans: z.number().describe("Spans of which the sender's SDK dropped attributes or events."),
});

export const SOURCE_ROUTES = {
  sources: {
    method: "GET",
    path: "/api/v1/sources",
    summary:
      "What each service sends, and what can be measured from it. Spans are filtered only by the range and the service.",
    input: filterQuery,
    reply: z.object({
      services: z.array(
        z.object({
          ...turnFactsSchema.shape,
          ...spanFactsSchema.shape,
          warnings: z.array(z.object({ text: z.string(), turns: z.number() })),
          unmeasured: z.array(z.object({ text: z.string(), turns: z.number() })).describe("The reasons."),
          sampleRate: z.number().describe("From the configuration. 1 is every call."),
          estimatedCalls: z.number().describe("Calls ÷ sampleRate."),
        }),
      ),
    }),
  },
} as const satisfies Record<string, Route>;
