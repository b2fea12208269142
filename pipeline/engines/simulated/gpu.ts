import type { Clock } from "@turnscope/kit";

/** Heads each simulated Prometheus page, so that its figures cannot pass for a real engine's. */
export const SIMULATED_MARK = "# TYPE turnscope_simulated gauge\nturnscope_simulated 1\n";

const MIB = 2 ** 20;
/** vLLM takes nine tenths of the card when it starts, whatever the load. */
export const GPU_MEMORY = { gpuMemoryUsedBytes: 73_728 * MIB, gpuMemoryTotalBytes: 81_920 * MIB };
const LEAST_WINDOW_MS = 1000;

/** Utilisation as NVIDIA counts it: the share of the time in which the GPU had any work, however little. */
export class GpuMeter {
  #last: { atMs: number; busyMs: number; utilization: number };

  constructor(
    private readonly clock: Clock,
    private readonly busyMs: () => number,
  ) {
    this.#last = { atMs: clock.now(), busyMs: 0, utilization: 0 };
  }

  /** Since the reading before. */
  read(): number {
    const [atMs, busyMs, last] = [this.clock.now(), this.busyMs(), this.#last];
    if (atMs - last.atMs >= LEAST_WINDOW_MS)
      this.#last = { atMs, busyMs, utilization: Math.min((busyMs - last.busyMs) / (atMs - last.atMs), 1) };
    return this.#last.utilization;
  }
}

/** Under the names of NVIDIA's DCGM exporter. */
export function dcgmPage(utilization: number): string {
  const { gpuMemoryUsedBytes: used, gpuMemoryTotalBytes: total } = GPU_MEMORY;
  const gauges = { GPU_UTIL: Math.round(100 * utilization), FB_USED: used / MIB, FB_FREE: (total - used) / MIB };
  const labels = 'gpu="0",UUID="GPU-simulated",device="nvidia0",modelName="simulated"';
  return Object.entries(gauges)
    .map(([name, value]) => `# TYPE DCGM_FI_DEV_${name} gauge\nDCGM_FI_DEV_${name}{${labels}} ${value}\n`)
    .join("");
}
