import type { Decoder, DecoderSettings } from "../receive/decoder";
import { startThread, THREADS, type Thread } from "./thread";

/** Gives each request to the thread with the fewest waiting. A thread starts when the others are all at work. */
export class DecoderPool {
  readonly #threads: (Thread<Decoder> & { waiting: number })[] = [];

  constructor(
    private readonly settings: DecoderSettings,
    private readonly size = THREADS.decoders,
  ) {}

  async decode(...request: Parameters<Decoder["decode"]>): Promise<ReturnType<Decoder["decode"]>> {
    let [thread] = this.#threads.sort((a, b) => a.waiting - b.waiting);
    if (!thread || (thread.waiting > 0 && this.#threads.length < this.size))
      this.#threads.push((thread = { ...startThread<Decoder>("decoder-worker", this.settings), waiting: 0 }));
    thread.waiting++;
    return thread.calls.decode(...request).finally(() => thread.waiting--);
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }
}
