/**
 * Says when another call is needed to keep a steady rate of answered turns. Calls at a fixed rate would not do: their
 * length varies, and in an outage callers hang up after few answers.
 */
export class Pacer {
  /** Until when the answers so far are enough. */
  #coveredUntilMs: number;

  constructor(
    fromMs: number,
    private readonly limits: {
      answerEveryMs: number;
      /** How far answers count ahead. Without a limit, a rush would be followed by hours with no calls. */
      mostAheadMs: number;
    },
  ) {
    this.#coveredUntilMs = fromMs;
  }

  answered(atMs: number): void {
    const { answerEveryMs, mostAheadMs } = this.limits;
    this.#coveredUntilMs = Math.min(this.#coveredUntilMs + answerEveryMs, atMs + mostAheadMs);
  }

  isBehind(atMs: number): boolean {
    return this.#coveredUntilMs <= atMs;
  }
}
