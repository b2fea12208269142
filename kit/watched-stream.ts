export interface StreamWatcher<Chunk> {
  /** The consumer waits for the source from now on. */
  asked(): void;
  got(chunk: Chunk): void;
  ended(): void;
  failed(error: unknown): void;
  /** The consumer wants no more. */
  left(): void;
}

const DONE = { done: true, value: undefined } as const;

/** Passes chunks through with one promise each. An async generator takes four, and async hooks make each costly. */
export class WatchedStream<Chunk> implements AsyncGenerator<Chunk, void> {
  #iterator: AsyncIterator<Chunk> | undefined;
  #isOver = false;

  constructor(
    private readonly source: AsyncIterable<Chunk>,
    private readonly watcher: StreamWatcher<Chunk>,
  ) {}

  [Symbol.asyncIterator](): this {
    return this;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.return();
  }

  next(): Promise<IteratorResult<Chunk, void>> {
    if (this.#isOver) return Promise.resolve(DONE);
    this.watcher.asked();
    try {
      this.#iterator ??= iteratorOf(this.source);
      return Promise.resolve(this.#iterator.next()).then(this.#pass, this.#fail);
    } catch (error) {
      return Promise.resolve(error).then(this.#fail);
    }
  }

  async return(): Promise<IteratorResult<Chunk, void>> {
    if (this.#isOver) return DONE;
    this.#isOver = true;
    this.watcher.left();
    await this.#iterator?.return?.();
    return DONE;
  }

  async throw(error: unknown): Promise<never> {
    if (!this.#isOver) this.watcher.failed(error);
    await this.return();
    throw error;
  }

  readonly #pass = (result: IteratorResult<Chunk>): IteratorResult<Chunk, void> => {
    if (this.#isOver) return result;
    if (result.done) {
      this.#isOver = true;
      this.watcher.ended();
    } else this.watcher.got(result.value);
    return result;
  };

  readonly #fail = (error: unknown): never => {
    this.#isOver = true;
    this.watcher.failed(error);
    throw error;
  };
}

/** Takes whatever `for await` takes, arrays included. */
function iteratorOf<Chunk>(source: AsyncIterable<Chunk>): AsyncIterator<Chunk> {
  if (Symbol.asyncIterator in Object(source)) return source[Symbol.asyncIterator]();
  return (async function* () {
    yield* source;
  })();
}

export function watchedWebStream<Chunk>(
  source: ReadableStream<Chunk>,
  watcher: StreamWatcher<Chunk>,
): ReadableStream<Chunk> {
  let reader: ReadableStreamDefaultReader<Chunk> | undefined;
  let isCancelled = false;
  return new ReadableStream<Chunk>({
    async pull(controller) {
      watcher.asked();
      try {
        const { done, value } = await (reader ??= source.getReader()).read();
        if (isCancelled) return;
        if (done) {
          watcher.ended();
          controller.close();
        } else {
          watcher.got(value);
          controller.enqueue(value);
        }
      } catch (error) {
        watcher.failed(error);
        throw error;
      }
    },
    cancel(reason) {
      isCancelled = true;
      watcher.left();
      return (reader ?? source).cancel(reason);
    },
  });
}
