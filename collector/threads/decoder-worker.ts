import { workerData } from "node:worker_threads";
import { createDecoder, type DecoderSettings } from "../receive/decoder";
import { serveMainThread } from "./thread";

serveMainThread(createDecoder(workerData as DecoderSettings));
