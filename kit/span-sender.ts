import { setImmediate as nextTask } from "node:timers/promises";
import { context, ROOT_CONTEXT } from "@opentelemetry/api";
import { core } from "@opentelemetry/sdk-node";
import type { ReadableSpan, SpanExporter, SpanProcessor } from "@opentelemetry/sdk-trace";
import type { LossLog } from "./loss-log.js";

export interface SenderLimits {
  delayMs: number;
  /** Those being sent count too. */
  mostQueued: number;
  batchSize: number;
  timeoutMs: number;
}

const RETRY_AFTER_MS = 1000;
const BATCHES_AT_ONCE_IN_A_FLUSH = 4;

/**
 * Sends spans in batches. Unlike OpenTelemetry's batch processor, which drops a batch when its exporter gives up after
 * about 10 s, it keeps a batch until the collector takes or refuses it. Its timers do not keep the process alive.
 */
export class SpanSender implements SpanProcessor {
  #queue: ReadableSpan[] = [];
  #sending = 0;
  #round: Promise<boolean> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isFailing = false;
  #isClosed = false;

  constructor(
    private readonly exporter: SpanExporter,
    private readonly limits: SenderLimits,
    private readonly losses: LossLog,
  ) {}

  get queued(): number {
    return this.#queue.length + this.#sending;
  }

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    if (this.#isClosed) return this.losses.dropped(1, "the kit was shut down");
    // Dropping the newest keeps the turns that are waiting whole.
    if (this.queued >= this.limits.mostQueued) return this.losses.dropped(1, "the queue is full");
    const waiting = this.#queue.push(span);
    if (!this.#round && (!this.#timer || (waiting === this.limits.batchSize && !this.#isFailing))) this.#schedule();
  }

  /** Rejects at the first failure. What the collector did not refuse stays in the queue. */
  async forceFlush(): Promise<void> {
    // Counted, so that spans which keep coming cannot hold a flush for ever.
    let rounds = Math.ceil(this.#queue.length / (this.limits.batchSize * BATCHES_AT_ONCE_IN_A_FLUSH));
    while (this.#round || rounds-- > 0) {
      if (!(await (this.#round ?? this.#startRound(BATCHES_AT_ONCE_IN_A_FLUSH))))
        throw new Error("Not all spans were sent");
    }
  }

  /** The kit flushes against its own deadline, and then calls `close`. */
  async shutdown(): Promise<void> {}

  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#timer);
    if (this.queued > 0) this.losses.dropped(this.queued, "the kit was shut down first");
    [this.#queue, this.#sending] = [[], 0];
    this.losses.close();
    this.exporter.shutdown().catch(() => undefined);
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    const usualMs = this.#queue.length >= this.limits.batchSize ? 0 : this.limits.delayMs;
    this.#timer = setTimeout(() => void this.#startRound(1), this.#isFailing ? RETRY_AFTER_MS : usualMs).unref();
  }

  #startRound(batches: number): Promise<boolean> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return (this.#round = this.#send(batches).finally(() => {
      this.#round = undefined;
      if (this.#queue.length > 0) this.#schedule();
    }));
  }

  async #send(batches: number): Promise<boolean> {
    const sent: Promise<boolean>[] = [];
    while (sent.length < batches && this.#queue.length > 0) {
      sent.push(this.#sendBatch(this.#queue.splice(0, this.limits.batchSize)));
      // Encoding a batch takes milliseconds, so calls get their turn in between.
      if (batches > 1) await nextTask();
    }
    return (await Promise.all(sent)).every(Boolean);
  }

  async #sendBatch(batch: ReadableSpan[]): Promise<boolean> {
    this.#sending += batch.length;
    const failure = await this.#export(batch);
    if (this.#isClosed) return !failure;
    this.#sending -= batch.length;
    this.#isFailing = failure?.isFinal === false;
    if (failure?.isFinal) this.losses.dropped(batch.length, failure.reason);
    else if (failure) {
      this.#queue = batch.concat(this.#queue);
      this.losses.delayed(failure.reason);
    }
    return !failure;
  }

  async #export(batch: ReadableSpan[]): Promise<Failure | undefined> {
    let timer: NodeJS.Timeout | undefined;
    try {
      return await new Promise((resolve) => {
        timer = setTimeout(resolve, this.limits.timeoutMs, { reason: "no reply in time", isFinal: false }).unref();
        // Or an instrumented HTTP client would trace each export.
        context.with(core.suppressTracing(ROOT_CONTEXT), () =>
          this.exporter.export(batch, ({ error }) => resolve(error && failureOf(error))),
        );
      });
    } catch {
      return { reason: "the spans could not be encoded", isFinal: true };
    } finally {
      clearTimeout(timer);
    }
  }
}

interface Failure {
  reason: string;
  isFinal: boolean;
}

/** The exporter's error has a numeric code only for an HTTP status that OTLP says not to retry. */
const failureOf = (error: Error & { code?: unknown }): Failure => ({
  reason: error.message || (typeof error.code === "string" ? error.code : error.name),
  isFinal: typeof error.code === "number",
});
