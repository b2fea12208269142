const WARN_EVERY_MS = 60_000;

/** OpenTelemetry is silent about failed exports by default, which leaves a wrong address looking like no traffic. */
export class LossLog {
  count = 0;
  #reason = "";
  #countWarnedOf = 0;
  #quietPeriod: NodeJS.Timeout | undefined;

  constructor(private readonly address: string) {}

  dropped(spans: number, reason: string): void {
    this.count += spans;
    this.#reason = reason;
    if (!this.#quietPeriod) this.#warnOfLosses();
  }

  delayed(reason: string): void {
    if (!this.#quietPeriod) this.#warn(reason, "It will keep trying. ");
  }

  /** Tells of the losses since the last warning. */
  close(): void {
    this.#warnOfLosses();
  }

  #warnOfLosses(): void {
    if (this.count > this.#countWarnedOf) this.#warn(this.#reason);
  }

  #warn(reason: string, outlook = ""): void {
    this.#countWarnedOf = this.count;
    clearTimeout(this.#quietPeriod);
    this.#quietPeriod = setTimeout(() => {
      this.#quietPeriod = undefined;
      this.#warnOfLosses();
    }, WARN_EVERY_MS).unref();
    console.warn(
      `Turnscope could not send to ${this.address} (${reason}). ${outlook}Spans lost so far: ${this.count}.`,
    );
  }
}
