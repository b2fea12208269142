import { setImmediate as nextTask } from "node:timers/promises";
import type { Clock } from "@turnscope/kit";

export const realClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, ms);
    return () => clearTimeout(timer);
  },
};

/** A turn of the event loop is dear, and needed only to let I/O through. */
const TIMERS_PER_TASK = 2000;
const afterMicrotasks = (resolve: (value?: unknown) => void): void => process.nextTick(resolve);

/** Time that jumps from one timer to the next, so that a day of calls takes seconds. */
export class VirtualClock implements Clock {
  /** The soonest is last. Few calls overlap, so a sorted list is enough. */
  readonly #timers: { at: number; callback: () => void }[] = [];
  #fired = 0;

  constructor(private nowMs: number) {}

  now(): number {
    return this.nowMs;
  }

  after(ms: number, callback: () => void): () => void {
    const timer = { at: this.nowMs + Math.max(ms, 0), callback };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at > timer.at) + 1, 0, timer);
    return () => {
      const position = this.#timers.indexOf(timer);
      if (position >= 0) this.#timers.splice(position, 1);
    };
  }

  /** Fires every timer due by `endMs`. Whatever a timer wakes runs to its next wait before time moves on. */
  async runUntil(endMs: number): Promise<void> {
    await nextTask();
    for (let timer = this.#timers.at(-1); timer && timer.at <= endMs; timer = this.#timers.at(-1)) {
      this.#timers.pop();
      this.nowMs = timer.at;
      timer.callback();
      await (++this.#fired % TIMERS_PER_TASK === 0 ? nextTask() : new Promise(afterMicrotasks));
    }
    if (Number.isFinite(endMs)) this.nowMs = endMs;
  }
}

/** Rejects with the signal's reason if it is aborted first. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      cancel();
      reject(signal?.reason as Error);
    };
    const cancel = clock.after(ms, () => {
      signal?.removeEventListener("abort", abort);
      resolve();
    });
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** For `.catch`: being cancelled is how answers and calls normally end. */
export function ignoreAbort(error: unknown): void {
  if (!(error instanceof Error && error.name === "AbortError")) throw error;
}
