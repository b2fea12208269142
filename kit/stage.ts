import { isSpanContextValid, SpanStatusCode, type Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT } from "./convention.js";
import type { Recorder } from "./recorder.js";
import { optionAttributes, usageAttributes, type StageOptions, type Usage } from "./stage-facts.js";

/** One request to a recogniser, a model, a synthesiser or a tool. */
export class Stage {
  #isReady = false;

  constructor(
    private readonly span: Span,
    private readonly recorder: Recorder,
  ) {}

  /** The first output that the next stage can use: the final transcript, the first token, the first audio. */
  ready(at = this.recorder.clock.now()): void {
    if (!this.#isReady) this.span.addEvent(EVENT.outputReady, at);
    this.#isReady = true;
  }

  usage(usage: Usage): void {
    this.span.setAttributes(usageAttributes(usage));
  }

  /** For what is known only once the request is under way, such as a cold start. */
  describe(options: StageOptions): void {
    this.span.setAttributes(optionAttributes(options));
  }

  /** Send these with the request, so that the engine's own spans, and with them its queue time, join this turn. */
  headers(): Record<string, string> {
    const context = this.span.spanContext();
    if (!isSpanContextValid(context)) return {};
    const flags = context.traceFlags.toString(16).padStart(2, "0");
    return { traceparent: `00-${context.traceId}-${context.spanId}-${flags}` };
  }

  end(): void {
    this.recorder.end(this.span);
  }

  cancel(): void {
    if (this.span.isRecording()) this.span.setAttribute(ATTRIBUTE.cancelled, true);
    this.end();
  }

  /** Records the error's type but not its message, which can quote what was said. An abort counts as a cancel. */
  fail(error: unknown): void {
    const type = error instanceof Error ? error.name : typeof error;
    if (type === "AbortError" || !this.span.isRecording()) return this.cancel();
    this.span.setAttribute(ATTRIBUTE.errorType, type).setStatus({ code: SpanStatusCode.ERROR });
    this.end();
  }

  /** Passes a stream through, noting its first usable chunk and how it ended. */
  async *stream<Chunk>(
    source: AsyncIterable<Chunk>,
    isOutput: (chunk: Chunk) => boolean = () => true,
  ): AsyncGenerator<Chunk, void> {
    try {
      for await (const chunk of source) {
        if (!this.#isReady && isOutput(chunk)) this.ready();
        yield chunk;
      }
      // A stream that closes with nothing in it must not pass for a quick answer.
      if (this.#isReady) this.end();
    } catch (error) {
      this.fail(error);
      throw error;
    } finally {
      this.cancel();
    }
  }

  /** The same as `stream`, for code that needs a web stream back. */
  webStream<Chunk>(source: ReadableStream<Chunk>, isOutput?: (chunk: Chunk) => boolean): ReadableStream<Chunk> {
    const reader = source.getReader();
    const read = async (): Promise<IteratorResult<Chunk>> => reader.read() as Promise<IteratorResult<Chunk>>;
    const chunks = this.stream({ [Symbol.asyncIterator]: () => ({ next: read }) }, isOutput);
    let isCancelled = false;
    return new ReadableStream<Chunk>({
      pull: async (controller) => {
        const { done, value } = await chunks.next();
        if (isCancelled) return;
        if (done) controller.close();
        else controller.enqueue(value);
      },
      // Straight to the source: a generator would first wait for the read that is under way.
      cancel: (reason) => {
        isCancelled = true;
        this.cancel();
        return reader.cancel(reason);
      },
    });
  }

  /** Times a request whose whole result comes at once. */
  async run<Result>(request: () => Result | PromiseLike<Result>): Promise<Result> {
    try {
      const result = await request();
      this.end();
      return result;
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }
}
