import type { Clock } from "@turnscope/kit";
import type { EngineReading, Fleet } from "./fleet";

export const READ_EVERY_MS = { engine: 5000, gpu: 15_000 };

/** What a scraper would have seen. None can follow a virtual clock. */
export interface EngineLog {
  /** The reading is null while the model server hangs. */
  engine: { atMs: number; reading: EngineReading | null }[];
  gpu: { atMs: number; utilization: number }[];
}

/** The log fills as the clock runs. */
export function recordEngine(fleet: Fleet, clock: Clock, untilMs: number): EngineLog {
  const log: EngineLog = { engine: [], gpu: [] };
  const every = (ms: number, read: (atMs: number) => void): void => {
    if (clock.now() + ms > untilMs) return;
    clock.after(ms, () => {
      read(Math.round(clock.now()));
      every(ms, read);
    });
  };
  every(READ_EVERY_MS.engine, (atMs) =>
    log.engine.push({ atMs, reading: fleet.conditions().isModelDown ? null : fleet.reading() }),
  );
  every(READ_EVERY_MS.gpu, (atMs) => log.gpu.push({ atMs, utilization: fleet.gpu.read() }));
  return log;
}
