import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE } from "./convention.js";

/** An engine may work ahead while its consumer is busy. Beyond this share of the time, its speed cannot be seen. */
const MOST_HELD_SHARE = 0.1;

/**
 * Splits a request's time between the engine and the consumer of its output.
 *
 *   asked      got     asked  got
 *     |-waited-|--held--|-waited-|
 */
export class Pace {
  /** Since when the consumer has been waiting, if it is. */
  askedAt: number | undefined;
  #gotAt: number | undefined;
  #chunks = 0;
  #longestGapMs: number | undefined;
  #heldMs = 0;
  // Since the engine has had all of its input:
  #workMs = 0;
  #audioMs = 0;
  #heldBeforeMs = 0;

  constructor(private inputAt: number) {}

  /** When the consumer last asked for a chunk, or got one. */
  get lastActiveAt(): number {
    return this.askedAt ?? this.#gotAt ?? this.inputAt;
  }

  /** There is a stream to read from now on. */
  opened(at: number): void {
    this.#gotAt = at;
  }

  awaitedFromTheStart(): void {
    this.askedAt ??= this.inputAt;
  }

  asked(at: number): void {
    if (this.askedAt !== undefined) return;
    this.#heldMs += Math.max(0, at - (this.#gotAt ?? at));
    this.askedAt = at;
  }

  got(at: number, isAfterFirstOutput: boolean, audioMs: number | undefined): void {
    if (isAfterFirstOutput) this.#longestGapMs = Math.max(this.#longestGapMs ?? 0, at - (this.askedAt ?? at));
    this.askedAt = undefined;
    this.#gotAt = at;
    this.#chunks++;
    if (audioMs) this.madeAudio(at, audioMs);
  }

  madeAudio(at: number, audioMs: number): void {
    this.#audioMs += audioMs;
    this.#workMs = at - this.inputAt - (this.#heldMs - this.#heldBeforeMs);
  }

  /** Time spent waiting for text is not work, so the real-time factor is taken from the last piece on. */
  gotInput(at: number): void {
    const isHolding = this.askedAt === undefined;
    this.#heldBeforeMs = this.#heldMs + (isHolding ? at - (this.#gotAt ?? at) : 0);
    this.inputAt = at;
    this.#workMs = this.#audioMs = 0;
  }

  recordOn(span: Span, isComplete: boolean): void {
    if (this.#gotAt !== undefined)
      span.setAttribute(ATTRIBUTE.chunks, this.#chunks).setAttribute(ATTRIBUTE.heldMs, this.#heldMs);
    if (this.#longestGapMs !== undefined) span.setAttribute(ATTRIBUTE.longestGapMs, this.#longestGapMs);
    const isInPlainSight = this.#heldMs - this.#heldBeforeMs <= this.#workMs * MOST_HELD_SHARE;
    if (isComplete && this.#audioMs > 0 && isInPlainSight)
      span.setAttribute(ATTRIBUTE.realTimeFactor, this.#workMs / this.#audioMs);
  }
}
