import { parentPort, workerData } from "node:worker_threads";
import { playHistory, type HistorySlice } from "../../pipeline/simulation/demo";
import type { HistoryMessage } from "./history";

const send = (message: HistoryMessage): void => parentPort?.postMessage(message);

send({ engineLog: await playHistory(workerData as HistorySlice, (...tape) => send({ tape })) });
