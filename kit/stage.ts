import { isSpanContextValid, SpanStatusCode, type Context, type Span } from "@opentelemetry/api";
import { onAbort } from "./abort.js";
import type { Answer, Contribution, StageKind } from "./answer.js";
import { ChunkFacts, usageOfResult, type StreamHints } from "./chunk-facts.js";
import { ATTRIBUTE, EVENT, SPAN } from "./convention.js";
import { Pace } from "./pace.js";
import { setIfKnown, type Recorder } from "./recorder.js";
import { RunOn } from "./run-on.js";
import { SpokenText } from "./spoken-text.js";
import {
  mergeUsage,
  recordOptions,
  recordUsage,
  type RequestOptions,
  type StageOptions,
  type Usage,
} from "./stage-facts.js";
import { label } from "./values.js";
import { WatchedStream, watchedWebStream, type Source, type StreamWatcher } from "./watched-stream.js";

/** What a stage needs of its turn. */
export interface StageHost {
  readonly parent: Context;
  readonly recorder: Recorder;
  readonly answer: Answer;
  readonly openStages: Set<Stage>;
}

/** Stages that are never ended must not pile up in a turn, or on a signal, that never ends. */
const MOST_OPEN_STAGES = 256;
const ABORTS = new Set(["AbortError", "APIUserAbortError"]);

/** One request to a recogniser, a model, a synthesiser or a tool. */
export class Stage {
  readonly #host: StageHost;
  readonly #span: Span;
  readonly #pace: Pace;
  readonly #made: Contribution;
  readonly #stopListening: (() => void) | undefined;
  /** What the caller stated, which overrides what the kit saw. */
  #stated: Usage | undefined;
  #streamedMs: number | undefined;
  #text: SpokenText | undefined;
  #readyAt: number | undefined;
  #isWatched = false;
  #runOn: RunOn | undefined;
  #isOver = false;

  constructor(host: StageHost, kind: StageKind, options?: RequestOptions, toolName?: string) {
    this.#host = host;
    const now = this.#now();
    this.#span = host.recorder.start(SPAN[kind], host.parent, now);
    recordOptions(this.#span, options);
    setIfKnown(this.#span, ATTRIBUTE.toolName, toolName);
    this.#pace = new Pace(now);
    this.#made = { kind, usage: {}, gaveOutput: false, wasDiscarded: false };
    if (kind === "llm") host.answer.starvation.llmStarted(now);
    if (kind === "tts") host.answer.starvation.ttsStarted(now);
    if (kind === "llm" || kind === "tts") host.answer.add(this.#made);
    if (host.openStages.size >= MOST_OPEN_STAGES) return;
    host.openStages.add(this);
    this.#stopListening = onAbort(options?.signal, (reason) =>
      errorType(reason) === "TimeoutError" ? this.fail(reason) : this.cancel(),
    );
  }

  /** For the turn, which has to tell an engine that hangs in mid-answer from one that is at work. */
  static paceOf(stage: Stage): Pace {
    return stage.#pace;
  }

  /** The first output that the next stage can use: the final transcript, the first token, the first audio. */
  ready(at?: number): void {
    if (this.#isOver || this.#readyAt !== undefined) return;
    this.#readyAt = this.#host.recorder.time(at);
    this.#span.addEvent(EVENT.outputReady, this.#readyAt);
  }

  usage(usage: Usage): void {
    if (!this.#isOver) this.#stated = mergeUsage(this.#stated, usage);
  }

  /** For what is known only once the request is under way, such as a cold start. */
  describe(options: StageOptions): void {
    if (!this.#isOver) recordOptions(this.#span, options);
  }

  /** Each piece of text sent to a synthesiser. It is counted, and stored only if the `content` option is on. */
  text(text: string): void {
    if (this.#isOver || typeof text !== "string" || text === "") return;
    const { answer, recorder } = this.#host;
    const now = this.#now();
    if (this.#text) this.#pace.gotInput(now);
    (this.#text ??= new SpokenText(answer.tail, recorder.keepsContent)).add(text);
    if (this.#made.kind === "tts") answer.starvation.text(now, text);
  }

  /** Send these with the request, so that the engine's own spans, and with them its queue time, join this turn. */
  headers(): Record<string, string> {
    const context = this.#span.spanContext();
    if (!isSpanContextValid(context)) return {};
    const flags = context.traceFlags.toString(16).padStart(2, "0");
    return { traceparent: `00-${context.traceId}-${context.spanId}-${flags}` };
  }

  end(): void {
    if (!this.#isOver) this.#close(true);
  }

  cancel(): void {
    if (this.#isOver) return;
    this.#span.setAttribute(ATTRIBUTE.cancelled, true);
    const at = this.#close(false);
    if (this.#isWatched) this.#runOn = new RunOn(this.#span, this.#host.recorder, at, this.#pace.askedAt !== undefined);
  }

  /** Records the error's type but not its message, which can quote what was said. An abort counts as a cancel. */
  fail(error: unknown): void {
    if (this.#isOver) return;
    const type = errorType(error);
    if (ABORTS.has(type)) this.cancel();
    else this.#failAs(type);
  }

  /** Passes a stream through, noting its first usable chunk, its gaps, its usage and how it ended. */
  stream<Chunk>(source: Source<Chunk>, how?: StreamHints<Chunk>): AsyncGenerator<Chunk, void> {
    return new WatchedStream(source, this.#watch(how));
  }

  /** The same as `stream`, for code that needs a web stream back. */
  webStream<Chunk>(source: ReadableStream<Chunk>, how?: StreamHints<Chunk>): ReadableStream<Chunk> {
    return watchedWebStream(source, this.#watch(how));
  }

  /** Times a request whose whole result comes at once. */
  async run<Result>(request: () => Result | PromiseLike<Result>): Promise<Result> {
    this.#isWatched = true;
    this.#pace.awaitedFromTheStart();
    try {
      const result = await request();
      const usage = usageOfResult(result);
      if (usage && !this.#isOver) this.#made.usage = mergeUsage(this.#made.usage, usage);
      this.#runOn?.got(this.#now(), undefined, usage);
      this.#sourceEnded();
      this.end();
      return result;
    } catch (error) {
      this.#sourceEnded();
      this.fail(error);
      throw error;
    }
  }

  #now(): number {
    return this.#host.recorder.clock.now();
  }

  #watch<Chunk>(how: StreamHints<Chunk> | undefined): StreamWatcher<Chunk> {
    const facts = new ChunkFacts(how);
    this.#isWatched = true;
    this.#pace.opened(this.#now());
    return {
      asked: () => (this.#runOn ?? this.#pace).asked(this.#now()),
      got: (chunk) => this.#got(chunk, facts),
      ended: () => {
        this.#sourceEnded();
        // A stream that closes with nothing in it must not pass for a quick answer.
        if (this.#readyAt === undefined) this.cancel();
        else this.end();
      },
      failed: (error) => {
        this.#sourceEnded();
        this.fail(error);
      },
      left: () => {
        this.#isWatched = false;
        this.#runOn?.left(this.#now());
        this.cancel();
      },
    };
  }

  #got<Chunk>(chunk: Chunk, facts: ChunkFacts<Chunk>): void {
    const now = this.#now();
    const wasReady = this.#readyAt !== undefined;
    facts.read(chunk, wasReady);
    const { audioMs, usage } = facts;
    if (this.#isOver) return this.#runOn?.got(now, audioMs, usage);
    if (facts.isFirstOutput) this.ready(now);
    this.#pace.got(now, wasReady, audioMs);
    this.#streamedMs = audioMs === undefined ? undefined : (this.#streamedMs ?? 0) + audioMs;
    if (audioMs && this.#made.kind === "tts") this.#host.answer.starvation.audioMade(now, audioMs);
    if (usage) {
      // Anthropic's last event may repeat the input's count without the cache's share of it.
      if (usage.inputTokens !== undefined)
        usage.inputTokens = Math.max(usage.inputTokens, this.#made.usage.inputTokens ?? 0);
      this.#made.usage = mergeUsage(this.#made.usage, usage);
    }
    if (facts.isFailure) this.#failAs("response.failed");
  }

  #failAs(type: string): void {
    this.#span.setAttribute(ATTRIBUTE.errorType, type).setStatus({ code: SpanStatusCode.ERROR });
    this.#close(false);
  }

  #sourceEnded(): void {
    this.#isWatched = false;
    this.#runOn?.ended(this.#now());
  }

  #close(isComplete: boolean): number {
    const now = this.#now();
    const { answer, recorder, openStages } = this.#host;
    const made = this.#made;
    this.#isOver = true;
    this.#stopListening?.();
    openStages.delete(this);

    made.usage.characters = this.#text?.characters;
    made.usage.audioMs = this.#streamedMs ?? made.usage.audioMs;
    if (this.#stated) made.usage = mergeUsage(made.usage, this.#stated);
    made.gaveOutput = isComplete || this.#readyAt !== undefined;
    made.wasDiscarded = !isComplete && !answer.hasBegunToPlay;
    if (made.kind === "llm") answer.starvation.llmEnded(now);
    if (made.kind === "tts") this.#closeSpeech(now, isComplete);

    recordUsage(this.#span, made.usage);
    this.#text?.recordOn(this.#span);
    this.#pace.recordOn(this.#span, isComplete && (this.#streamedMs !== undefined || this.#readyAt === undefined));
    recorder.end(this.#span, now);
    return now;
  }

  #closeSpeech(now: number, isComplete: boolean): void {
    const { starvation, tail } = this.#host.answer;
    const { usage, gaveOutput, wasDiscarded } = this.#made;
    if (this.#streamedMs === undefined && usage.audioMs !== undefined) {
      starvation.audioMade(this.#readyAt ?? now, usage.audioMs);
      this.#pace.madeAudio(now, usage.audioMs);
    }
    if (usage.audioMs === undefined && gaveOutput) starvation.audioOfUnknownLength();
    if (wasDiscarded) starvation.audioDiscarded(usage.audioMs ?? 0);
    // The next request repeats or replaces this text, and does not continue it.
    if (!isComplete) tail.text = "";
    starvation.ttsEnded(now);
  }
}

/** The SDKs of OpenAI and Anthropic name all their errors "Error", so the class says more. */
function errorType(error: unknown): string {
  if (error instanceof Error) return label(error.name === "Error" ? error.constructor.name : error.name) ?? "Error";
  return typeof error;
}
