export const ENGINE_KINDS = ["vllm", "sglang", "triton", "tgi", "llamacpp", "dcgm"] as const;
export type EngineKind = (typeof ENGINE_KINDS)[number];

/** What an engine held at the moment of a sample. Shares are 0 to 1. */
export const LEVELS = [
  "waiting",
  "running",
  "kvCacheUsage",
  "gpuUtilization",
  "gpuMemoryUsedBytes",
  "gpuMemoryTotalBytes",
] as const;

/** What happened since the sample before. These add up over time and replicas, so a mean is a ratio of two sums. */
export const INCREASES = [
  "queuedRequests",
  "queueTotalMs",
  "firstTokens",
  "firstTokenTotalMs",
  "prefixCacheQueries",
  "prefixCacheHits",
  "preemptions",
] as const;

export type EngineFigure = (typeof LEVELS)[number] | (typeof INCREASES)[number];

/** One model on one replica at one moment, whichever engine it is. A figure that it does not report is null. */
export interface EngineSample extends Record<EngineFigure, number | null> {
  atMs: number;
  /** How often this replica is sampled. With nothing for a few of these, it is gone. */
  intervalMs: number;
  /** The engine's name in the configuration. */
  pool: string;
  replica: string;
  /** Empty where the engine names none, and while it is down. */
  model: string;
  /** Null until it has answered once. */
  kind: EngineKind | null;
  /** Why it could not be read. All figures are then null. */
  downReason: string | null;
  /** Its figures are from the simulator, and must not lie beside real data. */
  simulated?: boolean;
}

/**
 * A sample as it is stored. One that is `gone` hides the sample with its key from every read with FINAL, and, as a
 * replica's newest, says that the replica has left its pool.
 */
export interface StoredSample extends EngineSample {
  gone?: boolean;
  /** Of two with one key, the higher stays. */
  version?: number;
}
