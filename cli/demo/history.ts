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

const MOST_WORKERS = 4;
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
  const count = Math.min(availableParallelism(), MOST_WORKERS);
  const edge = (index: number): number => Math.round(fromMs + ((nowMs - fromMs) * index) / count);
  const workers = Array.from({ length: count }, (_, index) => {
    const workerData: HistorySlice = { url, fromMs: edge(index), toMs: edge(index + 1), nowMs };
    return new Worker(WORKER_FILE, { workerData }).on("message", ({ engineLog, tapes }: HistoryMessage) => {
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
