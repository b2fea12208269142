import type { Clock } from "./clock.js";

/** Calls back after a time with no sign of life. A timer costs more than a span's event, so it is moved only when it fires. */
export class Watchdog {
  #dueAt = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly patienceMs: number,
    private readonly onSilence: () => void,
  ) {}

  restart(now: number, lastSignAt = now): void {
    this.#dueAt = lastSignAt + this.patienceMs;
    if (!this.#cancelTimer) this.#wait(this.#dueAt - now);
  }

  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  #wait(ms: number): void {
    const dueAt = this.#dueAt;
    this.#cancelTimer = this.clock.after(ms, () => {
      this.#cancelTimer = undefined;
      if (this.#dueAt > dueAt) this.#wait(Math.min(this.#dueAt - dueAt, this.patienceMs));
      else this.onSilence();
    });
  }
}
