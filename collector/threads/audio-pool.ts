import { availableParallelism } from "node:os";
import pLimit from "p-limit";
import type { Channels } from "../../lib/audio/listen";
import { InputError } from "../../lib/base/errors";
import type { Audio, Listener } from "./audio-worker";
import { startThread, type Thread } from "./thread";

/** Measures recordings on threads that start as they are needed. Each holds one recording at a time. */
export class AudioPool {
  readonly #threads: Thread<Listener>[] = [];
  readonly #idle: Thread<Listener>[] = [];
  readonly #limit: ReturnType<typeof pLimit>;

  constructor(size = availableParallelism()) {
    this.#limit = pLimit(size);
  }

  /** Fails with an `InputError` that says what is wrong with the recording. */
  listen(audio: Audio): Promise<Channels> {
    return this.#limit(async () => {
      const thread = this.#idle.pop() ?? this.#start();
      const heard = await thread.calls.listen(audio).finally(() => this.#idle.push(thread));
      if (typeof heard === "string") throw new InputError(heard);
      return heard;
    });
  }

  #start(): Thread<Listener> {
    const thread = startThread<Listener>("audio-worker", null);
    this.#threads.push(thread);
    return thread;
  }

  async close(): Promise<void> {
    this.#limit.clearQueue();
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }
}
