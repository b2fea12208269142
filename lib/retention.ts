import { z } from "zod";
import { durationBetween } from "./duration";

const keptFor = durationBetween("1d", "3650d").optional();

export const RETENTION_SETTINGS = {
  retention: z.strictObject({ spans: keptFor, turns: keptFor, rollups: keptFor }).prefault({}),
};
