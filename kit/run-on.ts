import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE, SPAN } from "./convention.js";
import { inside, type Recorder } from "./recorder.js";
import { mergeUsage, recordUsage, type Usage } from "./stage-facts.js";

const GIVE_UP_AFTER_MS = 10_000;
/** A read that returns sooner came from a buffer, and says nothing of when the engine wrote it. */
const LEAST_REAL_WAIT_MS = 2;

/** Watches a request after its cancel. It is a span of its own, so that neither the request nor the turn waits for it. */
export class RunOn {
  readonly #cancelTimer: () => void;
  #usage: Usage = {};
  #askedAt: number | undefined;
  #lastSeenAt: number | undefined;
  #chunks = 0;
  #isOver = false;

  constructor(
    private readonly request: Span,
    private readonly recorder: Recorder,
    private readonly cancelledAt: number,
    isAwaited: boolean,
  ) {
    if (isAwaited) this.#askedAt = -Infinity;
    this.#cancelTimer = recorder.clock.after(GIVE_UP_AFTER_MS, () => this.left(recorder.clock.now()));
  }

  asked(at: number): void {
    this.#askedAt ??= at;
  }

  got(at: number, audioMs: number | undefined, usage: Usage | undefined): void {
    this.#settle(at);
    this.#chunks++;
    if (usage) this.#usage = mergeUsage(this.#usage, usage);
    if (audioMs) this.#usage.audioMs = (this.#usage.audioMs ?? 0) + audioMs;
  }

  ended(at: number): void {
    this.#settle(at);
    this.#record(this.#lastSeenAt !== at);
  }

  /** Nobody will see the request's end. */
  left(at: number): void {
    if (at > this.cancelledAt) this.#settle(at);
    this.#record(true);
  }

  #settle(at: number): void {
    if (at - (this.#askedAt ?? at) >= LEAST_REAL_WAIT_MS) this.#lastSeenAt = at;
    this.#askedAt = undefined;
  }

  #record(isLowerBound: boolean): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#cancelTimer();
    if (this.#lastSeenAt === undefined) return;
    const span = this.recorder.start(SPAN.runOn, inside(this.request), this.cancelledAt);
    span.setAttribute(ATTRIBUTE.chunks, this.#chunks).setAttribute(ATTRIBUTE.runOnAtLeast, isLowerBound);
    recordUsage(span, this.#usage);
    this.recorder.end(span, this.#lastSeenAt);
  }
}
