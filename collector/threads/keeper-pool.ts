import { least, sum } from "../../lib/base/collections";
import type { Settings } from "../../lib/settings";
import type { Shard } from "../../lib/spans/shard";
import { turnSettingsOf } from "../../lib/turns/derivation";
import type { Handover, Keeper, Tally, Unbuilt } from "../build/turn-keeper";
import type { KeeperThread, MainThread } from "./keeper-worker";
import { startThread, THREADS, type Calls, type Thread } from "./thread";

const addUp = (tallies: Tally[]): Tally => ({
  turns: sum(tallies.map(({ turns }) => turns)),
  rowsWritten: sum(tallies.map(({ rowsWritten }) => rowsWritten)),
});

/** Splits a builder's traces among threads, which start when there is first work for them. */
export class KeeperPool implements Keeper {
  #threads: Thread<KeeperThread>[] = [];

  constructor(
    private readonly main: MainThread,
    private readonly settings: Settings,
    private readonly shard: Shard,
    private readonly size = THREADS.keepers,
  ) {}

  /** Forgets every call, and takes up the settings as they are now. */
  reset(): this {
    for (const { calls } of this.#threads) void calls.reset.asEvent(turnSettingsOf(this.settings));
    return this;
  }

  async absorb(handover: Handover): Promise<Unbuilt> {
    if (handover.count > 0) this.#start();
    const all = await this.#onEach((thread) => thread.absorb(handover));
    return {
      sinceMs: least(all.map(({ sinceMs }) => sinceMs)) ?? Infinity,
      queuedSpans: sum(all.map(({ queuedSpans }) => queuedSpans)),
    };
  }

  async idle(): Promise<void> {
    await this.#onEach((thread) => thread.idle());
  }

  async rebuild(traceIds: string[]): Promise<Tally> {
    this.#start();
    return addUp(await this.#onEach((thread) => thread.rebuild(traceIds)));
  }

  async correct(traceIds: string[]): Promise<Tally> {
    this.#start();
    return addUp(await this.#onEach((thread) => thread.correct(traceIds)));
  }

  async close(): Promise<void> {
    await Promise.all(this.#threads.map((thread) => thread.stop()));
  }

  #start(): void {
    if (this.#threads.length > 0) return;
    const { index, count } = this.shard;
    this.#threads = Array.from({ length: this.size }, (_, position) => {
      const share: Shard = { index: index + count * position, count: count * this.size };
      return startThread<KeeperThread>("keeper-worker", share, this.main);
    });
    this.reset();
  }

  /** Waits for all even if one fails, since a keeper's calls must not overlap. */
  async #onEach<Result>(call: (thread: Calls<KeeperThread>) => Promise<Result>): Promise<Result[]> {
    const calls = this.#threads.map((thread) => call(thread.calls));
    await Promise.allSettled(calls);
    return Promise.all(calls);
  }
}
