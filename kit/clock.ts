/** Where the kit gets its time. Replace it to run calls faster than real time. */
export interface Clock {
  /** Milliseconds since the epoch. */
  now(): number;
  /** Returns a function that cancels the timer. */
  after(ms: number, callback: () => void): () => void;
}

/** The longest delay that a timer takes. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  after(ms, callback) {
    // A watchdog must not keep the agent's process alive.
    const timer = setTimeout(callback, ms).unref();
    return () => clearTimeout(timer);
  },
};
