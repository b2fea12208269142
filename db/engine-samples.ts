import { INCREASES, LEVELS, type EngineSample } from "../lib/engines/sample";
import type { Connections } from "./connections";
import { snakeCase } from "./sql";

const FIELDS = [
  "atMs",
  "intervalMs",
  "pool",
  "replica",
  "model",
  "kind",
  "downReason",
  ...LEVELS,
  ...INCREASES,
] as const;

export const insertEngineSamples = (db: Connections, samples: readonly EngineSample[]): Promise<void> =>
  db.insert(
    "engine_samples",
    FIELDS.map(snakeCase),
    samples.map((sample) => FIELDS.map((field) => sample[field])),
  );
