// Worker threads, and calls between them and the main thread. One that crashes takes the process with it.
import { availableParallelism } from "node:os";
import { parentPort, Worker, type MessagePort } from "node:worker_threads";
import { createBirpc, type BirpcReturn } from "birpc";

/** Deriving costs about twice what decoding does, and ClickHouse as much as both. */
export const THREADS = {
  decoders: Math.min(Math.ceil(availableParallelism() / 8), 4),
  keepers: Math.min(Math.ceil(availableParallelism() / 4), 4),
};

/** With this much room, most of the objects of a request, or of a step, die young. */
const YOUNG_GENERATION_MB = { "decoder-worker": 24, "keeper-worker": 96, "audio-worker": 16 };

export type Calls<Remote extends object> = BirpcReturn<Remote, object>;

/** Bytes among a call's arguments are moved and not copied, unless they share their memory. */
const findMovable = ({ a: values = [] }: { a?: unknown[] }): ArrayBuffer[] =>
  values.flatMap((value) =>
    value instanceof Uint8Array && value.length > 0 && value.length === value.buffer.byteLength
      ? [value.buffer as ArrayBuffer]
      : [],
  );

const connect = <Remote extends object>(port: Worker | MessagePort, local: object): Calls<Remote> =>
  createBirpc<Remote, object>(local, {
    post: (message: { a?: unknown[] }) => port.postMessage(message, findMovable(message)),
    on: (listener) => port.on("message", listener),
    timeout: -1,
  });

export interface Thread<Remote extends object> {
  calls: Calls<Remote>;
  stop(): Promise<unknown>;
}

/** `local` holds the functions that the thread may call. */
export function startThread<Remote extends object>(
  name: keyof typeof YOUNG_GENERATION_MB,
  workerData: unknown,
  local = {},
): Thread<Remote> {
  // This file is two folders deep both here and in the bundle.
  const worker = new Worker(new URL(`../../dist/cli/${name}.js`, import.meta.url), {
    workerData,
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB[name] },
  });
  return { calls: connect<Remote>(worker, local), stop: () => worker.terminate() };
}

/** In a worker: offers `local` to the main thread, and gives that thread's functions. */
export function serveMainThread<Main extends object>(local: object): Calls<Main> {
  if (!parentPort) throw new Error("This file runs only as a worker thread");
  return connect<Main>(parentPort, local);
}
