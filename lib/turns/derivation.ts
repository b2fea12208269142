// What stored turns depend on, besides their spans.
import { z } from "zod";
import { serviceSettings, settingsSchema, type Settings } from "../settings";

/** Raise it when the same spans would give other turns. Builders then derive the stored ones again. */
export const DERIVATION_VERSION = 3;

export const turnSettingsSchema = z.object({
  dimensions: z.record(z.string(), z.string()),
  thresholds: settingsSchema.shape.thresholds,
  vadSilenceMs: z.record(z.string(), z.number()),
});
export type TurnSettings = z.infer<typeof turnSettingsSchema>;

export const turnSettingsOf = ({ dimensions, thresholds, services }: Settings): TurnSettings => ({
  dimensions,
  thresholds,
  vadSilenceMs: Object.fromEntries(
    Object.entries(services).flatMap(([name, { vadSilenceMs }]) =>
      vadSilenceMs === undefined ? [] : [[name, vadSilenceMs]],
    ),
  ),
});

export const withTurnSettings = (settings: Settings, { vadSilenceMs, ...rest }: TurnSettings): Settings => ({
  ...settings,
  ...rest,
  services: Object.fromEntries(
    [...Object.keys(settings.services), ...Object.keys(vadSilenceMs)].map((name) => [
      name,
      { ...serviceSettings(settings, name), vadSilenceMs: new Map(Object.entries(vadSilenceMs)).get(name) },
    ]),
  ),
});
