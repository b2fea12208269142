import { z } from "zod";
import { durationBetween } from "../base/duration";
import { SPAN_WAIT, targetSchema } from "./target";

const probeSchema = z.strictObject({
  name: z.string().min(1),
  ...targetSchema.shape,
  every: durationBetween("1s", "1d").default("5m").describe("From the start of one call to the start of the next."),
  turns: z.int().min(1).max(100).optional().describe("The user turns in each call. By default 2, or the whole script."),
  script: z.string().min(1).optional().describe("The path of a YAML script."),
  service: z
    .string()
    .min(1)
    .optional()
    .describe("The service of a call that joins no spans of the agent's. By default the probe's name."),
  waitForSpans: durationBetween("0s", "5m")
    .default(SPAN_WAIT)
    .describe("How long after a call to wait for the agent's own spans."),
});
export type Probe = z.infer<typeof probeSchema>;

export const PROBE_SETTINGS = {
  probes: z
    .array(probeSchema)
    .superRefine((probes, context) => {
      for (const [position, { name }] of probes.entries())
        if (probes.findIndex((probe) => probe.name === name) < position)
          context.addIssue({ code: "custom", path: [position, "name"], message: "give each probe a name of its own" });
    })
    .default([])
    .describe("Test calls that the server places on a schedule."),
};
