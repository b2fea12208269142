import type { Span } from "@opentelemetry/api";
import { EVENT } from "./convention.js";

/** The SDK keeps 128 events of a span and drops the oldest, which would be those that give the latency. */
const MOST_PAUSES = 56;

/** When a turn's audio went out, and when it did not. */
export class SentAudio {
  state: "none" | "playing" | "paused" = "none";
  firstAt: number | undefined;
  #changedAt = 0;
  #playedMs = 0;
  readonly #pauses: { from: number; to: number }[] = [];

  sent(at: number): void {
    if (this.state === "none") this.firstAt = at;
    else if (this.#pauses.push({ from: this.#changedAt, to: at }) > MOST_PAUSES) {
      this.#pauses.sort((a, b) => b.to - b.from - (a.to - a.from)).pop();
    }
    [this.state, this.#changedAt] = ["playing", at];
  }

  paused(at: number): void {
    this.#playedMs = this.playedMs(at);
    [this.state, this.#changedAt] = ["paused", at];
  }

  playedMs(until: number): number {
    return this.#playedMs + (this.state === "playing" ? Math.max(0, until - this.#changedAt) : 0);
  }

  recordOn(turn: Span, endedAt: number): void {
    if (this.state === "none") return;
    turn.addEvent(EVENT.firstAudio, this.firstAt);
    for (const { from, to } of this.#pauses.splice(0).sort((a, b) => a.from - b.from)) {
      turn.addEvent(EVENT.audioPaused, from).addEvent(EVENT.audioResumed, to);
    }
    if (this.state === "paused") turn.addEvent(EVENT.audioPaused, this.#changedAt);
    turn.addEvent(EVENT.lastAudio, this.state === "paused" ? this.#changedAt : endedAt);
  }
}
