import { setImmediate as nextTask } from "node:timers/promises";
import { promiseHooks } from "node:v8";
import type { Clock } from "@turnscope/kit";

export const realClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    // A moment that has passed is due at once, and newer versions of Node warn of a negative delay.
    const timer = setTimeout(callback, Math.max(ms, 0));
    return () => clearTimeout(timer);
  },
};

interface Timer {
  at: number;
  callback: () => void;
}

/** Resolves once every promise reaction that is due has run, without the cost of a turn of the event loop. */
const microtasksDone = (): Promise<void> => new Promise((resolve) => process.nextTick(resolve));

/** Time that jumps from one timer to the next, so that a day of calls takes seconds. */
export class VirtualClock implements Clock {
  /** The soonest is last. New timers are mostly due soon, so a sorted list is enough. */
  readonly #timers: Timer[] = [];

  constructor(private nowMs: number) {}

  now(): number {
    return this.nowMs;
  }

  after(ms: number, callback: () => void): () => void {
    const timers = this.#timers;
    const timer = { at: this.nowMs + Math.max(ms, 0), callback };
    let position = timers.length;
    for (let sooner = timers[position - 1]; sooner && sooner.at <= timer.at; sooner = timers[position - 1]) {
      timers[position] = sooner;
      if (--position === 0) break;
    }
    timers[position] = timer;
    return () => {
      const current = timers.indexOf(timer);
      if (current >= 0) timers.splice(current, 1);
    };
  }

  /** Fires every timer due by `endMs`. Whatever a timer wakes runs to its next wait before time moves on. */
  async runUntil(endMs: number): Promise<void> {
    await nextTask();
    // Most timers only pass an audio frame on. Waiting after each would be most of the work.
    let promiseEvents = 0;
    const count = (): void => void promiseEvents++;
    const stopCounting = promiseHooks.createHook({ init: count, settled: count }) as () => void;
    try {
      for (let timer = this.#timers.at(-1); timer && timer.at <= endMs; timer = this.#timers.at(-1)) {
        this.#timers.pop();
        this.nowMs = timer.at;
        promiseEvents = 0;
        timer.callback();
        if (promiseEvents > 0) await microtasksDone();
      }
    } finally {
      stopCounting();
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
