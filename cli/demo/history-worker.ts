import { parentPort, workerData } from "node:worker_threads";
import { playHistory, type HistorySlice } from "../../pipeline/simulation/demo";
import type { HistoryMessage } from "./history";

for (const slice of workerData as HistorySlice[]) {
  const tapes: HistoryMessage["tapes"] = [];
  const engineLog = await playHistory(slice, (...tape) => tapes.push(tape));
  // In one message, the sounds that tapes share are copied once and stay shared.
  parentPort?.postMessage({ engineLog, tapes } satisfies HistoryMessage);
}
