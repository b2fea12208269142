import type { Clock } from "@turnscope/kit";
import { PrefixCache, tokensIn } from "./prefix-cache";

export interface Hardware {
  /** How many requests a batch holds. */
  slots: number;
  /** One pass through the model, which gives every request in the batch a token. */
  stepMs: number;
  stepMsPerRequest: number;
  /** For each prompt token that is not cached. */
  prefillMsPerToken: number;
  /** The KV cache. A request is let into the batch only if its prompt fits beside the others. */
  cacheTokens: number;
}

/** A request's life in the server. Times that it has not reached are undefined. */
export interface Job {
  traceparent: string | undefined;
  promptTokens: number;
  cachedTokens: number;
  outputTokens: number;
  arrivedAt: number;
  scheduledAt?: number;
  firstTokenAt?: number;
  lastTokenAt?: number;
}

export interface JobObserver {
  scheduled(job: Job): void;
  /** Before the job's times are brought up to date. */
  token(job: Job, at: number): void;
  preempted(job: Job): void;
  finished(job: Job, reason: "stop" | "abort"): void;
}

interface Entry {
  job: Job;
  prompt: string;
  wantedTokens: number;
  wake?: () => void;
}

/** A model server with continuous batching. Nothing in it is random: all waiting comes from the load. */
export class BatchingServer {
  #waiting = new Set<Entry>();
  readonly #running = new Set<Entry>();
  readonly #cache: PrefixCache;
  #isStepping = false;
  #busyMs = 0;

  constructor(
    private readonly clock: Clock,
    private readonly hardware: () => Hardware,
    private readonly observer: JobObserver,
  ) {
    this.#cache = new PrefixCache(hardware().cacheTokens);
  }

  get load(): { waiting: number; running: number; cacheUsage: number } {
    const cacheUsage = Math.min(this.#heldTokens / this.hardware().cacheTokens, 1);
    return { waiting: this.#waiting.size, running: this.#running.size, cacheUsage };
  }

  /** For how long the GPU has had work, in all. */
  get busyMs(): number {
    return this.#busyMs;
  }

  get #heldTokens(): number {
    let tokens = 0;
    for (const { job } of this.#running) tokens += job.promptTokens + job.outputTokens;
    return tokens;
  }

  /** A server that has been up for a while has seen the agent's instructions before. */
  warmWith(prompt: string): void {
    this.#cache.admit(prompt);
  }

  /** Yields the job once for each token. */
  async *generate(
    request: { prompt: string; outputTokens: number; traceparent?: string },
    signal: AbortSignal,
  ): AsyncGenerator<Job> {
    signal.throwIfAborted();
    const { prompt, outputTokens: wantedTokens, traceparent } = request;
    const promptTokens = tokensIn(prompt);
    const job = { traceparent, promptTokens, cachedTokens: 0, outputTokens: 0, arrivedAt: this.clock.now() };
    const entry: Entry = { job, prompt, wantedTokens };
    const abort = (): void => {
      if (this.#waiting.delete(entry) || this.#running.delete(entry)) this.observer.finished(job, "abort");
      entry.wake?.();
    };
    signal.addEventListener("abort", abort);
    this.#waiting.add(entry);
    if (!this.#isStepping) this.#step();
    try {
      for (let given = 0; given < wantedTokens; given++) {
        if (job.outputTokens === given && !signal.aborted) await new Promise<void>((wake) => (entry.wake = wake));
        signal.throwIfAborted();
        yield job;
      }
    } finally {
      signal.removeEventListener("abort", abort);
      abort();
    }
  }

  #step(): void {
    const { slots, stepMs, stepMsPerRequest, prefillMsPerToken, cacheTokens } = this.hardware();
    while (this.#running.size > 1 && this.#heldTokens > cacheTokens) this.#preemptNewest();
    let prefillTokens = 0;
    for (const entry of this.#waiting) {
      const { job } = entry;
      const fits = this.#running.size === 0 || this.#heldTokens + job.promptTokens + job.outputTokens <= cacheTokens;
      if (this.#running.size >= slots || !fits) break;
      this.#waiting.delete(entry);
      this.#running.add(entry);
      // What a preempted request had computed is gone, but for the prefix that it shares.
      if (job.scheduledAt !== undefined) {
        prefillTokens += job.promptTokens + job.outputTokens - job.cachedTokens;
        continue;
      }
      [job.scheduledAt, job.cachedTokens] = [this.clock.now(), this.#cache.admit(entry.prompt)];
      prefillTokens += job.promptTokens - job.cachedTokens;
      this.observer.scheduled(job);
    }
    this.#isStepping = this.#running.size > 0;
    if (!this.#isStepping) return;
    // One long prompt holds up the whole batch, as it does on a GPU.
    const takesMs = stepMs + stepMsPerRequest * this.#running.size + prefillMsPerToken * prefillTokens;
    this.clock.after(takesMs, () => {
      this.#busyMs += takesMs;
      for (const entry of this.#running) this.#giveToken(entry);
      this.#step();
    });
  }

  /** The answers have outgrown the cache. As in vLLM, the newest request goes back to the head of the queue. */
  #preemptNewest(): void {
    const newest = [...this.#running].at(-1);
    if (!newest) return;
    this.#running.delete(newest);
    this.#waiting = new Set([newest, ...this.#waiting]);
    this.observer.preempted(newest.job);
  }

  #giveToken(entry: Entry): void {
    const { job } = entry;
    const now = this.clock.now();
    this.observer.token(job, now);
    [job.firstTokenAt, job.lastTokenAt] = [job.firstTokenAt ?? now, now];
    entry.wake?.();
    if (++job.outputTokens < entry.wantedTokens) return;
    this.#running.delete(entry);
    this.observer.finished(job, "stop");
  }
}
