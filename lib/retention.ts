import { z } from "zod";
import { durationBetween, durationMs } from "./duration";

export const DAY_MS = 86_400_000;

const keptFor = (what: string) =>
  durationBetween("1d", "3650d").optional().describe(`How long to keep ${what}. Without it, for ever.`);

const retentionSchema = z.strictObject({
  spans: keptFor("spans, from when they were received"),
  turns: keptFor("turns and engine samples"),
  rollups: keptFor("hourly rollups"),
});
export type Retention = z.infer<typeof retentionSchema>;

export const RETENTION_SETTINGS = { retention: retentionSchema.prefault({}) };

/** The start of the oldest UTC day that is kept, or null if all are. A day goes once all of it is too old. */
export const keptFromMs = (period: string | undefined, nowMs: number): number | null =>
  period === undefined ? null : Math.floor((nowMs - durationMs(period)) / DAY_MS) * DAY_MS;
