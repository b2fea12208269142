import { z } from "zod";
import { durationBetween } from "../duration";
import { wholeMs } from "../figures/budget";
import { STAGES } from "../turn";

export const indicatorSchema = z.discriminatedUnion("type", [
  z.strictObject({ type: z.enum(["latency", "answer", "queue", "barge_in_stop"]), thresholdMs: wholeMs }),
  z.strictObject({ type: z.literal("stage"), stage: z.enum(STAGES), thresholdMs: wholeMs }),
  z.strictObject({ type: z.enum(["accuracy", "errors"]) }),
]);
export type Indicator = z.infer<typeof indicatorSchema>;

export const sloSchema = z.strictObject({
  name: z.string().min(1).max(100),
  indicator: indicatorSchema,
  objective: z.number().gt(0).lt(1).describe("The share of turns that must be good, such as 0.99."),
  window: durationBetween("1h", "90d").default("30d"),
  filter: z.record(z.string(), z.union([z.string(), z.array(z.string())])).default({}),
  channels: z.array(z.string()).default([]),
  goal: z.boolean().default(false).describe("Tracked, but never alerts."),
});
export type Slo = z.infer<typeof sloSchema>;

export const SLO_SETTINGS = { slos: z.array(sloSchema).default([]) };
