import { parentPort, workerData } from "node:worker_threads";
import { playHistory, type HistorySlice } from "../pipeline/simulation/demo";

await playHistory(workerData as HistorySlice, (...tape) => parentPort?.postMessage(tape));
