import { recordOf } from "../../lib/base/collections";
import { INCREASES, LEVELS, type EngineSample } from "../../lib/engines/sample";
import { GPU_MEMORY } from "../../pipeline/engines/simulated/gpu";
import { MODEL } from "../../pipeline/engines/simulated/models";
import { READ_EVERY_MS, type EngineLog } from "../../pipeline/simulation/engine-log";

const BLANK = { ...recordOf([...LEVELS, ...INCREASES], () => null), model: "", downReason: null, simulated: true };

/** The rows that scraping a simulated run would have stored. */
export function samplesOfLog(log: EngineLog, pools: Record<keyof EngineLog, string>, replica: string): EngineSample[] {
  const engine = log.engine.map(({ atMs, reading }, index): EngineSample => {
    const sample = { ...BLANK, atMs, intervalMs: READ_EVERY_MS.engine, pool: pools.engine, replica };
    if (!reading) return { ...sample, kind: "vllm", downReason: "The simulated model server hangs" };
    const before = log.engine[index - 1]?.reading;
    const { waiting, running, cacheUsage: kvCacheUsage } = reading;
    const increases = recordOf(INCREASES, (name) => (before ? reading[name] - before[name] : null));
    return { ...sample, kind: "vllm", model: MODEL, waiting, running, kvCacheUsage, ...increases };
  });
  const gpu = log.gpu.map(({ atMs, utilization }): EngineSample => {
    const sample = { ...BLANK, atMs, intervalMs: READ_EVERY_MS.gpu, pool: pools.gpu, replica };
    return { ...sample, kind: "dcgm", gpuUtilization: utilization, ...GPU_MEMORY };
  });
  return [...engine, ...gpu];
}
