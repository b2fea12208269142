import type { Logger } from "pino";
import type { HeartbeatSettings } from "../../lib/alerts/settings";
import { durationMs } from "../../lib/base/duration";
import { post } from "../notify/post";

const TIMEOUT_MS = 10_000;

/** Tells a dead man's switch that alerts are being evaluated. It never delays an evaluation, and never logs its address. */
export class Heartbeat {
  /** The request that is under way. */
  #request: AbortController | null = null;
  #isClosed = false;
  #lastMs = -Infinity;
  #failure: string | null = null;

  constructor(
    private readonly settings: HeartbeatSettings,
    private readonly log: Logger,
  ) {}

  beat(nowMs: number): void {
    if (this.#request || Math.abs(nowMs - this.#lastMs) < durationMs(this.settings.interval ?? "0s")) return;
    this.#request = new AbortController();
    void post({ url: this.settings.url }, { timeoutMs: TIMEOUT_MS, signal: this.#request.signal }).then(
      ({ error: failure }) => {
        if (failure === null) this.#lastMs = nowMs;
        else if (failure !== this.#failure && !this.#isClosed)
          this.log.warn(`The heartbeat was not delivered. ${failure}`);
        this.#failure = failure;
        this.#request = null;
      },
    );
  }

  close(): void {
    this.#isClosed = true;
    this.#request?.abort();
  }
}
