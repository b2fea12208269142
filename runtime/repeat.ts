import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../lib/base/errors";
import type { Running } from "./running";

/** Work that followed itself at once would leave storage no time for others. */
const LEAST_REST_MS = 50;

/** Runs `work` now and at each interval, until the process stops. A failure is logged when its reason is new. */
export function repeat(
  { log, onClose }: Running,
  what: string,
  everyMs: number,
  work: (stopping: AbortSignal) => Promise<void>,
): void {
  const stopping = new AbortController();
  const { signal } = stopping;
  const loop = async (): Promise<void> => {
    for (let lastFailure: string | null = null; !signal.aborted;) {
      const startedAt = performance.now();
      const failure = await work(signal).then(() => null, messageOf);
      if (failure !== null && failure !== lastFailure && !stopping.signal.aborted)
        log.error(`${what} failed, and will be tried again: ${failure}`);
      lastFailure = failure;
      const restMs = Math.max(startedAt + everyMs - performance.now(), LEAST_REST_MS);
      await sleep(restMs, undefined, { signal }).catch(() => undefined);
    }
  };
  const ended = loop();
  onClose(() => (stopping.abort(), ended));
}
