import { z } from "zod";
import { ACCESS_SETTINGS } from "./access/settings";
import { ALERT_SETTINGS, checkAlertNames } from "./alerts/settings";
import { RESERVED_PARAMETERS } from "./api/filter";
import {
  budgetFrom,
  budgetSettingSchema,
  wholeMs,
  type Budget,
  type PerService,
  type PresetName,
} from "./budget/budget";
import { pricesSchema } from "./cost/prices";
import { ENGINE_SETTINGS } from "./engines/settings";
import { CHANNEL_SETTINGS } from "./notify/settings";
import { PLATFORM_SETTINGS } from "./platforms/settings";
import { checkReports, REPORT_SETTINGS } from "./reports/settings";
import { RETENTION_SETTINGS } from "./retention";
import { SLO_SETTINGS } from "./slo/slo";
import { PROBE_SETTINGS } from "./test-calls/settings";

const milliseconds = (fallback: number, meaning: string) => wholeMs.default(fallback).describe(meaning);

const thresholdsSchema = z.strictObject({
  unansweredMs: milliseconds(2000, "A turn with no audio is unanswered once the user has waited longer than this."),
  deadAirMs: milliseconds(2000, "A longer wait, or a longer silence inside the answer, is dead air."),
  cutOffPauseMs: milliseconds(1000, "A user who goes on within this time had not finished."),
  collisionMs: milliseconds(300, "A user who starts before the first audio plus this collides with the answer."),
  missedOverlapMs: milliseconds(600, "A sound this long over the answer should have stopped the agent."),
});

const serviceSchema = z.strictObject({
  budget: budgetSettingSchema.optional(),
  sampleRate: z
    .number()
    .gt(0, "use a share above 0 and up to 1, such as 0.1")
    .max(1, "use a share above 0 and up to 1, such as 0.1")
    .optional()
    .describe("The share of its calls that the service sends. Counts of traffic and total costs are scaled up by it."),
  recordingUrl: z
    .string()
    .regex(
      /^https?:\/\/.*\{(conversationId|traceId)\}/,
      "use an http or https address with {conversationId} or {traceId} in it",
    )
    .optional()
    .describe("Where the browser can fetch a call's audio. Turnscope stores none."),
  vadSilenceMs: wholeMs
    .optional()
    .describe(
      "The VAD's silence wait in ms: Pipecat's stop_secs, or LiveKit's min_silence_duration. That much of the ASR wait is counted as endpointing.",
    ),
});

const RESERVED_NAMES = [...RESERVED_PARAMETERS, "source", "simulated", "turnIndex"];

const dimensionName = z
  .string()
  .regex(/^[A-Za-z][\w.-]*$/, "start the name with a letter, and use only letters, digits, '.', '_' and '-'")
  .refine((name) => !RESERVED_NAMES.includes(name), `choose a name other than ${RESERVED_NAMES.join(", ")}`);

export const settingsSchema = z
  .strictObject({
    dimensions: z
      .record(dimensionName, z.string().min(1))
      .default({})
      .describe("Dimension name: the span or resource attribute to keep for it. All turns of the call get it."),
    lookupKeys: z
      .array(z.string().min(1))
      .default([])
      .describe("Attributes, such as a phone number, to find a call by. They are kept only as a keyed hash."),
    prices: pricesSchema,
    services: z.record(z.string(), serviceSchema).default({}).describe("Settings for each service.name."),
    thresholds: thresholdsSchema.prefault({}),
    content: z
      .strictObject({
        store: z.boolean().default(false).describe("Store every attribute, transcripts and prompts included."),
        keep: z.array(z.string().min(1)).default([]).describe("Further attributes to store as they are."),
      })
      .prefault({}),
    ...ENGINE_SETTINGS,
    ...PLATFORM_SETTINGS,
    ...PROBE_SETTINGS,
    ...SLO_SETTINGS,
    ...ALERT_SETTINGS,
    ...CHANNEL_SETTINGS,
    ...REPORT_SETTINGS,
    ...ACCESS_SETTINGS,
    ...RETENTION_SETTINGS,
  })
  .superRefine(checkAlertNames)
  .superRefine(checkReports);

export type Settings = z.infer<typeof settingsSchema>;
export type Thresholds = Settings["thresholds"];
export type ServiceSettings = z.infer<typeof serviceSchema>;

export const DEFAULT_SETTINGS: Settings = settingsSchema.parse({});

export function serviceSettings(settings: Settings, service: string | null | undefined): ServiceSettings {
  return (service && Object.hasOwn(settings.services, service) ? settings.services[service] : undefined) ?? {};
}

/** A service's budget, unless a preset is asked for. */
export const budgetOf = (settings: Settings, service: string | undefined, preset?: PresetName): Budget =>
  budgetFrom(preset ?? serviceSettings(settings, service).budget);

/** How many turns each one that is received stands for. */
export const weightsOf = ({ services }: Settings): PerService => ({
  own: new Map(
    Object.entries(services).flatMap(([name, { sampleRate }]) => (sampleRate ? [[name, 1 / sampleRate]] : [])),
  ),
  otherwise: 1,
});
