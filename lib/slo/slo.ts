import { z } from "zod";
import { RESERVED_PARAMETERS } from "../api/filter";
import { durationBetween } from "../base/duration";
import { wholeMs } from "../budget/budget";
import { STAGES } from "../turns/turn";

export const INDICATOR_TYPES = ["latency", "answer", "stage", "queue", "accuracy", "barge_in_stop", "errors"] as const;

const thresholdMs = wholeMs.describe("A turn that takes longer than this is bad.");

export const indicatorSchema = z.discriminatedUnion(
  "type",
  [
    z.strictObject({ type: z.enum(["latency", "answer", "queue", "barge_in_stop"]), thresholdMs }),
    z.strictObject({
      type: z.literal("stage"),
      stage: z.enum(STAGES, `use one of ${STAGES.join(", ")}`),
      thresholdMs,
    }),
    z.strictObject({ type: z.enum(["accuracy", "errors"]) }),
  ],
  `give a type, one of ${INDICATOR_TYPES.join(", ")}, as in { type: latency, thresholdMs: 800 }`,
);
export type Indicator = z.infer<typeof indicatorSchema>;

function objectiveAdvice({ input }: { input?: unknown }): string {
  const [, digits, sign] = /^(\d+(?:\.\d+)?) ?(%?)$/.exec(String(input)) ?? [];
  const percent = Number(digits);
  if (percent === 100 || (percent === 1 && !sign))
    return "an objective of 100% leaves no budget to spend; use a share below 1, such as 0.999";
  if (percent > 0 && percent < 100 && (sign || percent > 1))
    return `write ${percent}% as a share: ${Number((percent / 100).toPrecision(12))}`;
  return "use a number above 0 and below 1, without quotes, such as 0.99 for 99%";
}

// Turning a number back into text would be a guess: YAML reads the version 1.10 as 1.1.
function filterAdvice({ input }: { input?: unknown }): string {
  const isUnquoted = [input].flat().some((value) => typeof value === "number" || typeof value === "boolean");
  return isUnquoted
    ? `put the value in quotes, as in "1.10", so that it is read as text`
    : "use a value or a list of values";
}

const filterSchema = z.record(
  z.string().refine((name) => name !== "" && !name.startsWith("_") && !RESERVED_PARAMETERS.includes(name), {
    error: "filter by a dimension, such as service, region or version",
  }),
  z.union([z.string(), z.array(z.string()).min(1, "list at least one value, or no turn would match")], {
    error: filterAdvice,
  }),
);

const NAME_ADVICE = "give a name of up to 100 characters on one line, such as support-latency";

export const sloSchema = z.strictObject({
  name: z
    .string(NAME_ADVICE)
    .trim()
    .max(100, NAME_ADVICE)
    // A name is part of an address, where one of dots alone would be a step up the path.
    .refine((name) => /[^.]/.test(name) && !/[\p{Cc}\p{Cs}]/u.test(name), NAME_ADVICE),
  indicator: indicatorSchema,
  objective: z
    .number({ error: objectiveAdvice })
    .gt(0, { error: objectiveAdvice })
    .lt(1, { error: objectiveAdvice })
    .describe("The share of turns that must be good, such as 0.99."),
  window: durationBetween("1h", "90d").default("30d").describe("The rolling period that the objective holds over."),
  filter: filterSchema.default({}).describe("Dimension name: the value, or the values, of the turns that count."),
  channels: z
    .array(z.string(), "use a list of channel names, such as [oncall]")
    .default([])
    .describe("Who is told, by the names in `channels`."),
  goal: z.boolean("use true or false").default(false).describe("Tracked, but never alerts."),
});
export type Slo = z.infer<typeof sloSchema>;

export const definedSloSchema = sloSchema.extend({
  origin: z.enum(["file", "stored"]).describe("One from the configuration file cannot be changed through the API."),
  revision: z.string().describe("Changes with any edit."),
});
export type DefinedSlo = z.infer<typeof definedSloSchema>;

/** What decides an SLO's figures. */
export type Measure = Pick<Slo, "indicator" | "objective" | "window" | "filter">;

export const SLO_SETTINGS = {
  slos: z
    .array(sloSchema)
    .superRefine((slos, context) => {
      for (const [position, { name }] of slos.entries())
        if (slos.findIndex((slo) => slo.name === name) < position)
          context.addIssue({
            code: "custom",
            path: [position, "name"],
            message: `an earlier SLO is also called "${name}"; give each its own name`,
          });
    })
    .default([])
    .describe("Service level objectives. The dashboard shows these, and can change only those made there."),
};
