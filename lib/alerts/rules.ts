import { z } from "zod";
import { durationBetween } from "../base/duration";
import { SEVERITIES, type Severity } from "../notify/notification";
import { indicatorSchema, sloSchema } from "../slo/slo";
import { PROVIDER_STAGES } from "../turns/turn";

const { name, filter, channels } = sloSchema.shape;

const common = (severity: Severity) => ({
  name,
  channels,
  severity: z.enum(SEVERITIES, "use page or ticket").default(severity),
});
const lasting = (fallback: string) =>
  durationBetween("0s", "1d").default(fallback).describe("How long the condition must be true before the alert fires.");
const engine = z.string().min(1).optional().describe("A name from `engines`. Without one, any engine.");

const SHARE = "use a share from 0 to below 1, such as 0.05 for 5%";
const share = z.number(SHARE).min(0, SHARE).lt(1, SHARE);
const PERCENTILE = "use a number from 1 to below 100, such as 99";

const thresholdRule = z
  .strictObject({
    ...common("page"),
    type: z.literal("threshold"),
    indicator: indicatorSchema,
    percentile: z
      .number(PERCENTILE)
      .min(1, PERCENTILE)
      .lt(100, PERCENTILE)
      .optional()
      .describe("The condition is true while this percentile is over the indicator's thresholdMs."),
    rate: share.optional().describe("The condition is true while more than this share of turns are bad."),
    window: durationBetween("1s", "1h").default("1m").describe("The time window that each evaluation looks at."),
    for: lasting("5m"),
    filter,
  })
  .superRefine(({ indicator, percentile, rate }, context) => {
    const refuse = (key: string, message: string): void => context.addIssue({ code: "custom", path: [key], message });
    if ((percentile === undefined) === (rate === undefined))
      refuse("indicator", "give either a percentile, such as 99, or a rate of bad turns, such as 0.05");
    else if (percentile !== undefined && !("thresholdMs" in indicator))
      refuse("percentile", `${indicator.type} is not a time; give a rate instead, such as 0.05`);
  });

export const ruleSchema = z.discriminatedUnion(
  "type",
  [
    thresholdRule,
    z.strictObject({
      ...common("page"),
      type: z.literal("engine_queue"),
      engine,
      above: z.number("use a number of waiting requests, such as 20").min(0),
      for: lasting("1m"),
    }),
    z.strictObject({ ...common("page"), type: z.literal("engine_down"), engine, for: lasting("1m") }),
    z.strictObject({
      ...common("ticket"),
      type: z.literal("release"),
      worseBy: share.default(0.1).describe("The minimum relative increase in latency, as a share."),
      window: durationBetween("1m", "1d").default("1h").describe("How much of each version's traffic is compared."),
      filter,
    }),
    z.strictObject({
      ...common("ticket"),
      type: z.literal("provider"),
      stage: z.enum(PROVIDER_STAGES, "use asr, llm or tts").optional().describe("Without one, all three."),
      provider: z.string().min(1).optional().describe("Without one, any provider."),
      for: lasting("0s"),
      filter,
    }),
    z.strictObject({
      ...common("page"),
      type: z.literal("quiet"),
      for: durationBetween("1s", "1d").default("10m").describe("How long without any turn before the alert fires."),
      filter,
    }),
  ],
  "give a type, one of threshold, engine_queue, engine_down, release, provider, quiet",
);
export type Rule = z.infer<typeof ruleSchema>;
export type RuleOf<Type extends Rule["type"]> = Extract<Rule, { type: Type }>;
