export interface StreamWatcher<Chunk> {
  /** The consumer waits for the source from now on. */
  asked(): void;
  got(chunk: Chunk): void;
  ended(): void;
  failed(error: unknown): void;
  /** The consumer wants no more. */
  left(): void;
}

/** SDKs return a promise of a stream, which rejects if the request is refused. */
export type Source<Chunk> = AsyncIterable<Chunk> | PromiseLike<AsyncIterable<Chunk>>;

const DONE = { done: true, value: undefined } as const;

/** Passes chunks through with one promise each. An async generator takes four, and async hooks make each costly. */
export class WatchedStream<Chunk> implements AsyncGenerator<Chunk, void> {
  #iterator: AsyncIterator<Chunk> | undefined;
  #isOver = false;

  constructor(
    private readonly source: Source<Chunk>,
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
      return Promise.resolve(this.#read()).then(this.#pass, this.#fail);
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

  #read(): Promise<IteratorResult<Chunk>> {
    const { source } = this;
    if (this.#iterator) return this.#iterator.next();
    if (isIterable(source)) return (this.#iterator = source[Symbol.asyncIterator]()).next();
    return Promise.resolve(source).then((stream) => {
      const iterator = (this.#iterator ??= iteratorOf(stream));
      // The consumer may have left while the request was on its way.
      return this.#isOver ? (iterator.return?.() ?? DONE) : iterator.next();
    });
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

const isIterable = <Chunk>(source: Source<Chunk>): source is AsyncIterable<Chunk> =>
  Symbol.asyncIterator in Object(source);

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
