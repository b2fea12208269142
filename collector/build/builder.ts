import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Connections } from "../../db/clickhouse/connections";
import { traceIdsAfter } from "../../db/spans/spans";
import type { ReplyOf } from "../../lib/api/routes";
import { messageOf } from "../../lib/base/errors";
import type { Settings } from "../../lib/settings";
import { ALL_TRACES, ownsTrace } from "../../lib/spans/shard";
import type { ProblemLog } from "../metrics/problem-log";
import type { TurnCounter } from "../metrics/turn-counter";
import { BatchFollower } from "./batch-follower";
import { FreshBatches } from "./fresh-batches";
import { BUSY_SPANS } from "./put-off-spans";
import { TurnKeeper } from "./turn-keeper";

const POLL_MS = 200;
/** A step costs several queries however few its spans, so one that had many is followed by a longer rest. */
const BUSY_POLL_MS = 500;
const RETRY_MS = 1000;
export const MOST_BACKLOG_SPANS = 500_000;
const TRACES_PER_REBUILD_PAGE = 200;

/** Follows newly stored spans and keeps their turns up to date. */
export class Builder {
  fresh!: FreshBatches;
  /** When a step last succeeded. An idle builder steps too. */
  lastStepMs = Date.now();
  #follower!: BatchFollower;
  #keeper!: TurnKeeper;
  #latest: Promise<unknown> = Promise.resolve();
  #running: Promise<void> | undefined;
  #stopping = false;

  constructor(
    private readonly db: Connections,
    private readonly settings: Settings,
    private readonly problems: ProblemLog,
    private readonly log: Logger,
    private readonly shard = ALL_TRACES,
    private readonly counter?: TurnCounter,
  ) {
    this.forget();
  }

  /** Starts afresh from storage, after something else has changed it. Call it through `betweenSteps`. */
  forget(): void {
    this.fresh = new FreshBatches();
    this.#follower = new BatchFollower(this.db, this.shard, this.fresh);
    const onNotBuilt = (traceId: string, error: unknown): void =>
      this.problems.count("unreadable_trace", 0, `Trace ${traceId}: ${messageOf(error)}`);
    this.#keeper = new TurnKeeper(this.db, this.settings, onNotBuilt, this.counter);
  }

  get backlog(): number {
    return this.#follower.backlog;
  }

  get builtUntilMs(): number {
    return this.#follower.builtUntilMs;
  }

  get isLagging(): boolean {
    return this.backlog - this.#follower.replaying > MOST_BACKLOG_SPANS;
  }

  start(): void {
    this.#running ??= this.#run();
  }

  /** Resolves once every span stored before the call has its turns. */
  async catchUp(): Promise<void> {
    do await this.#step();
    while (this.backlog > 0);
    await this.betweenSteps(() => this.#keeper.absorb([]));
  }

  /** A page at a time, so that live calls get their share of the builder in between. */
  rebuildPage(cursor: string | null): Promise<ReplyOf<"rebuild">> {
    return this.betweenSteps(async () => {
      const traceIds = await traceIdsAfter(this.db, cursor, TRACES_PER_REBUILD_PAGE);
      const own = traceIds.filter((traceId) => ownsTrace(this.shard, traceId));
      const tally = await this.#keeper.rebuild(own);
      return { traces: own.length, ...tally, nextCursor: traceIds[TRACES_PER_REBUILD_PAGE - 1] ?? null };
    });
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await this.#running;
    await this.betweenSteps(async () => {
      await this.#keeper.absorb([]);
      await this.#follower.save(this.#keeper);
    }).catch((error: unknown) => {
      this.log.warn(`The builder's checkpoint was not saved, so it will go over some spans again: ${messageOf(error)}`);
    });
  }

  /** Runs work between two of the builder's steps. */
  betweenSteps<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#keeper.idle().then(work));
  }

  /** The same, for work on its turns. */
  withKeeper<Result>(work: (keeper: TurnKeeper) => Promise<Result>): Promise<Result> {
    return this.betweenSteps(() => work(this.#keeper));
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#latest.then(work);
    this.#latest = result.catch(() => undefined);
    return result;
  }

  async #run(): Promise<void> {
    while (!this.#stopping) {
      try {
        const startedAt = performance.now();
        const everyMs = (await this.#step()) >= BUSY_SPANS ? BUSY_POLL_MS : POLL_MS;
        if (this.backlog === 0) await sleep(Math.max(startedAt + everyMs - performance.now(), 0));
      } catch (error) {
        this.log.error(`Building turns failed, and will be tried again: ${messageOf(error)}`);
        await sleep(RETRY_MS);
      }
    }
  }

  async #step(): Promise<number> {
    const spans = await this.#inTurn(() => this.#follower.step(this.#keeper));
    this.lastStepMs = Date.now();
    return spans;
  }
}
