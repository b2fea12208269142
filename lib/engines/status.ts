// The state of each engine now, from its replicas' newest samples.
import { z } from "zod";
import { greatest, groupBy, isPresent } from "../base/collections";
import { durationMs, HOUR_MS } from "../base/duration";
import { ENGINE_KINDS, type StoredSample } from "./sample";
import { jobOf, timeoutMsOf, type EngineSettings } from "./settings";
import { wholeSum } from "./values";

/** A pushed engine that is not in the configuration is listed for this long after its last sample. */
export const LISTED_FOR_MS = HOUR_MS;
const MISSED_INTERVALS = 3;
/** For a Collector's batching, and for storage. */
const DELIVERY_MS = 10_000;
const SCALED_TO_ZERO = "Every replica has left, as in a scale-down to zero.";

const stateShape = {
  up: z.boolean(),
  downReason: z.string().nullable().describe("Why it is down, in words."),
  waiting: z.number().nullable().describe("Requests in its queue. Null while down, or if not reported."),
  running: z.number().nullable().describe("Requests being worked on."),
  kvCacheUsage: z.number().nullable().describe("The use of its fullest KV cache, 0 to 1."),
  gpuUtilization: z.number().nullable().describe("The mean over its GPUs, 0 to 1."),
  gpuMemoryUsedBytes: z.number().nullable(),
  gpuMemoryTotalBytes: z.number().nullable(),
};

export const engineStatusSchema = z.object({
  name: z.string(),
  kind: z.enum(ENGINE_KINDS).nullable().describe("Null until it has answered."),
  ...stateShape,
  up: z.boolean().describe("At least one replica answers. The figures are those of the replicas that do."),
  scaledToZero: z.boolean().describe("It is not up because its replicas were taken away, which is no outage."),
  at: z.string().nullable().describe("The time of its newest sample."),
  replicas: z.array(z.object({ name: z.string(), ...stateShape })).describe("Those that have left are not listed."),
});
export type EngineStatus = z.infer<typeof engineStatusSchema>;
type State = z.infer<z.ZodObject<typeof stateShape>>;

/** `newest` holds the samples of each replica's newest moment. Configured engines come first, in their order. */
export function engineStatuses(
  engines: readonly EngineSettings[],
  newest: readonly (StoredSample & { isPushed?: boolean })[],
  nowMs: number,
): EngineStatus[] {
  const pools = groupBy(newest, ({ pool }) => pool);
  const others = [...pools].filter(
    ([name, samples]) => !engines.some((engine) => engine.name === name) && samples.some(({ gone }) => !gone),
  );
  return [
    ...engines.map((engine) => statusOf(engine.name, engine, pools.get(engine.name) ?? [], nowMs)),
    ...others.flatMap(([name, samples]) => {
      const status = statusOf(name, undefined, samples, nowMs);
      // One that was scraped until it was taken out of the configuration is not down.
      return status.up || samples.some(({ isPushed }) => isPushed) ? [status] : [];
    }),
  ];
}

function statusOf(
  name: string,
  engine: EngineSettings | undefined,
  samples: readonly StoredSample[],
  nowMs: number,
): EngineStatus {
  const newestFirst = samples.toSorted((a, b) => b.atMs - a.atMs);
  const leastIntervalMs = engine ? durationMs(engine.interval) : 0;
  const slackMs = DELIVERY_MS + (engine?.url ? timeoutMsOf(engine) : 0);
  const fresh = samples.filter(
    ({ atMs, intervalMs }) => nowMs - atMs <= MISSED_INTERVALS * Math.max(intervalMs, leastIntervalMs) + slackMs,
  );
  const current = fresh.filter(({ gone }) => !gone);
  // A scraper goes on saying that a pool is empty, so its silence is a fault. A Collector says it once.
  const told = engine?.url ? fresh : samples;
  const scaledToZero = told.length > 0 && told.every(({ gone }) => gone);
  const replicas = [...groupBy(current, ({ replica }) => replica)].map(([replica, models]) => ({
    name: replica,
    ...stateOf(models, models.find(({ downReason }) => downReason !== null)?.downReason ?? null),
  }));
  const answering = replicas.filter(({ up }) => up);
  const downReason =
    answering.length > 0
      ? null
      : scaledToZero
        ? SCALED_TO_ZERO
        : (replicas[0]?.downReason ?? whySilent(engine, newestFirst));
  return {
    name,
    kind: newestFirst.map(({ kind }) => kind).find(isPresent) ?? null,
    ...stateOf(answering, downReason),
    scaledToZero,
    at: newestFirst[0] ? new Date(newestFirst[0].atMs).toISOString() : null,
    replicas,
  };
}

function stateOf(parts: readonly Omit<State, "up">[], downReason: string | null): State {
  const known = (figure: Exclude<keyof State, "up" | "downReason">): number[] =>
    downReason === null ? parts.map((part) => part[figure]).filter(isPresent) : [];
  const busy = known("gpuUtilization");
  return {
    up: downReason === null,
    downReason,
    waiting: wholeSum(known("waiting")),
    running: wholeSum(known("running")),
    kvCacheUsage: greatest(known("kvCacheUsage")),
    gpuUtilization: wholeSum(busy.map((share) => share / busy.length)),
    gpuMemoryUsedBytes: wholeSum(known("gpuMemoryUsedBytes")),
    gpuMemoryTotalBytes: wholeSum(known("gpuMemoryTotalBytes")),
  };
}

function whySilent(engine: EngineSettings | undefined, newestFirst: readonly StoredSample[]): string {
  const advice = engine?.url ? " Scraping runs in the process with the alerts role." : "";
  const [newest] = newestFirst;
  if (!newest) {
    return engine && !engine.url
      ? `No engine metrics with the service.name "${jobOf(engine)}" were pushed in the last hour.`
      : `It has not been scraped yet.${advice}`;
  }
  return `No sample since ${new Date(newest.atMs).toISOString()}.${advice}`;
}
