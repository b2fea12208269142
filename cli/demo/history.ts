import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import type { HistorySlice } from "../../pipeline/simulation/demo";
import type { EngineLog } from "../../pipeline/simulation/engine-log";
import type { KeepTape } from "../../pipeline/simulation/switchboard";

export interface HistoryMessage {
  engineLog: EngineLog;
  tapes: Parameters<KeepTape>[];
}

/** Each has a seed of its own. Their number is fixed so that the day is the same however many threads play it. */
const SLICES = 4;
/** The history flushes its own spans. A few large requests cost the database far less than many small ones. */
const LARGE_BATCHES = {
  OTEL_BSP_MAX_EXPORT_BATCH_SIZE: "4096",
  OTEL_BSP_SCHEDULE_DELAY: "60000",
  OTEL_EXPORTER_OTLP_TRACES_TIMEOUT: "30000",
};
/** The build puts it beside the bundled command. */
const WORKER_FILE = new URL("history-worker.js", import.meta.url);

/** Plays the demo's past calls on other threads, which leaves this one free to store them. Gives their engine's readings. */
export async function fillHistory(
  url: string,
  fromMs: number,
  nowMs: number,
  keep: KeepTape,
  signal: AbortSignal,
): Promise<EngineLog[]> {
  const logs: EngineLog[] = [];
  const edge = (index: number): number => Math.round(fromMs + ((nowMs - fromMs) * index) / SLICES);
  const slices = Array.from({ length: SLICES }, (_, index): HistorySlice => ({
    url,
    fromMs: edge(index),
    toMs: edge(index + 1),
    nowMs,
  }));
  const count = Math.min(availableParallelism(), SLICES);
  const workers = Array.from({ length: count }, (_, worker) => {
    const workerData = slices.filter((_, index) => index % count === worker);
    const options = { workerData, env: { ...process.env, ...LARGE_BATCHES } };
    return new Worker(WORKER_FILE, options).on("message", ({ engineLog, tapes }: HistoryMessage) => {
      logs.push(engineLog);
      for (const tape of tapes) keep(...tape);
    });
  });
  try {
    await Promise.all(workers.map((worker) => once(worker, "exit", { signal })));
  } catch (error) {
    await Promise.all(workers.map((worker) => worker.terminate()));
    if (!signal.aborted) throw error;
  }
  return logs;
}
