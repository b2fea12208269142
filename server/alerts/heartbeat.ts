import type { Logger } from "pino";
import type { HeartbeatSettings } from "../../lib/alerts/settings";
import { durationMs } from "../../lib/duration";
import { codeOf } from "../../lib/errors";

const TIMEOUT_MS = 10_000;

/** Tells a dead man's switch that alerts are being evaluated. It never delays an evaluation, and never logs its address. */
export class Heartbeat {
  readonly #closing = new AbortController();
  #lastMs = -Infinity;
  #isBusy = false;
  #failure: string | null = null;

  constructor(
    private readonly settings: HeartbeatSettings,
    private readonly log: Logger,
  ) {}

  beat(nowMs: number): void {
    if (this.#isBusy || Math.abs(nowMs - this.#lastMs) < durationMs(this.settings.interval ?? "0s")) return;
    this.#isBusy = true;
    void this.#fetch().then((failure) => {
      if (failure === null) this.#lastMs = nowMs;
      else if (failure !== this.#failure && !this.#closing.signal.aborted)
        this.log.warn(`The heartbeat was not delivered: ${failure}.`);
      this.#failure = failure;
      this.#isBusy = false;
    });
  }

  close(): void {
    this.#closing.abort();
  }

  async #fetch(): Promise<string | null> {
    try {
      const signal = AbortSignal.any([this.#closing.signal, AbortSignal.timeout(TIMEOUT_MS)]);
      const reply = await fetch(this.settings.url, { signal, redirect: "manual" });
      await reply.body?.cancel();
      return reply.ok ? null : `the reply was HTTP ${reply.status}`;
    } catch (error) {
      return (error instanceof Error ? codeOf(error.cause) : null) ?? "no reply came";
    }
  }
}
