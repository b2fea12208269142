import { z } from "zod";
import { durationBetween, durationMs } from "../duration";

const alertingSchema = z.strictObject({
  interval: durationBetween("100ms", "5m").default("15s").describe("How often alerts are evaluated."),
  minTurns: z
    .int("use a whole number of turns, such as 10")
    .min(1)
    .default(10)
    .describe("An alert needs this many turns in its window. A burn rate also needs half as many bad ones."),
  resolveAfter: durationBetween("0s", "1d")
    .optional()
    .describe("How long all must be well before an incident resolves. By default 20 intervals."),
});
export type Alerting = z.infer<typeof alertingSchema>;

export const ALERT_SETTINGS = { alerting: alertingSchema.prefault({}) };

export const resolveAfterMs = ({ interval, resolveAfter }: Alerting): number =>
  resolveAfter === undefined ? 20 * durationMs(interval) : durationMs(resolveAfter);
