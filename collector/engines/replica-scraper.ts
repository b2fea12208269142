import { setTimeout as sleep } from "node:timers/promises";
import { kindOf } from "../../lib/engines/catalogue";
import type { Reading } from "../../lib/engines/point";
import { readDump } from "../../lib/engines/prometheus";
import type { EngineKind, StoredSample } from "../../lib/engines/sample";
import { downSample, samplesFrom, type Origin } from "../../lib/engines/samples-from";
import { explainFault, scrape, type Target } from "./scrape";

const NOT_AN_ENGINE =
  "Its page has no queue or GPU metrics of vLLM, SGLang, Triton, TGI, llama.cpp or DCGM. Check the url's path.";

/** Runs `step` at once and then at each interval, leaving out the beats that a slow step overran. */
export async function repeat(intervalMs: number, stopped: AbortSignal, step: () => Promise<void>): Promise<void> {
  while (!stopped.aborted) {
    const startMs = performance.now();
    await step();
    const waitMs = intervalMs - ((performance.now() - startMs) % intervalMs);
    await sleep(waitMs, undefined, { signal: stopped }).catch(() => undefined);
  }
}

export interface ReplicaParts {
  origin: Origin;
  target: Target;
  write(samples: StoredSample[]): void;
  /** For how long after its first failure it may turn out to have been scaled down. */
  graceMs(): number;
}

/** Scrapes one replica on a timer of its own, so that no other waits for it. */
export class ReplicaScraper {
  /** Undefined until its first scrape has ended. */
  isUp: boolean | undefined;
  /** When the last scrape that it answered was begun. */
  answeredAskedMs = -Infinity;
  readonly #stopper = new AbortController();
  readonly #running: Promise<void>;
  #before: Reading[] = [];
  #kind: EngineKind | null = null;
  #failingSinceMs: number | undefined;
  /** Failures that are written only if the replica stays in its pool. */
  #held: StoredSample[] = [];

  constructor(private readonly parts: ReplicaParts) {
    this.#running = repeat(parts.origin.intervalMs, this.#stopper.signal, () => this.#scrape());
  }

  stop(): Promise<void> {
    this.#stopper.abort();
    return this.#running;
  }

  async leave(): Promise<void> {
    await this.stop();
    this.parts.write([{ ...downSample(this.parts.origin, Date.now() + 1, this.#kind, null), gone: true }]);
  }

  async #scrape(): Promise<void> {
    const { target } = this.parts;
    const askedMs = performance.now();
    try {
      const text = await scrape(target, this.#stopper.signal);
      const reading = { atMs: Date.now(), points: readDump(text) };
      const kind = kindOf(reading.points);
      if (kind === null) throw new Error(NOT_AN_ENGINE);
      this.parts.write([...this.#held.splice(0), ...samplesFrom(this.#originSince(askedMs), reading, this.#before)]);
      this.answeredAskedMs = askedMs;
      [this.isUp, this.#kind, this.#before, this.#failingSinceMs] = [true, kind, [reading], undefined];
    } catch (error) {
      if (!this.#stopper.signal.aborted) this.#fail(this.#originSince(askedMs), explainFault(error));
    }
  }

  /** A scrape that overran its interval stands for longer, or a slow or hanging replica would read as gone in between. */
  #originSince(askedMs: number): Origin {
    const { origin } = this.parts;
    const beats = Math.floor((performance.now() - askedMs) / origin.intervalMs) + 1;
    return { ...origin, intervalMs: beats * origin.intervalMs };
  }

  #fail(origin: Origin, reason: string): void {
    const nowMs = Date.now();
    const sample = downSample(origin, nowMs, this.#kind, reason);
    const isFirst = this.#failingSinceMs === undefined;
    this.isUp = false;
    this.#failingSinceMs ??= nowMs;
    this.#held.push({ ...sample, version: 1 });
    if (nowMs - this.#failingSinceMs >= this.parts.graceMs()) this.parts.write(this.#held.splice(0));
    // Meanwhile it is neither up nor down, and its last figures must not stand.
    else if (isFirst) this.parts.write([{ ...sample, gone: true }]);
  }
}
