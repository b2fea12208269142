import { z } from "zod";
import { durationBetween } from "../duration";

export const ALERT_SETTINGS = {
  alerting: z.strictObject({ interval: durationBetween("100ms", "5m").default("15s") }).prefault({}),
};
