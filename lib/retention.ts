import { z } from "zod";
import { DAY_MS, durationBetween, durationMs } from "./base/duration";

const keptFor = (what: string) =>
  durationBetween("1d", "3650d").optional().describe(`How long to keep ${what}. Without it, for ever.`);

const retentionSchema = z.strictObject({
  spans: keptFor("spans, from when they were received"),
  turns: keptFor("turns and engine samples"),
  rollups: keptFor("rollups, which hold the figures of turns that have expired"),
});
export type Retention = z.infer<typeof retentionSchema>;

export const RETENTION_SETTINGS = {
  retention: retentionSchema
    .refine(({ turns, rollups }) => !rollups || (turns !== undefined && !(durationMs(rollups) < durationMs(turns))), {
      path: ["rollups"],
      error: "rollups are made from turns, so keep them at least as long: set turns too, to no more than this",
    })
    .prefault({}),
};

/** The start of the oldest UTC day that is kept, or null if all are. A day goes once all of it is too old. */
export const keptFromMs = (period: string | undefined, nowMs: number): number | null =>
  period === undefined ? null : Math.floor((nowMs - durationMs(period)) / DAY_MS) * DAY_MS;
