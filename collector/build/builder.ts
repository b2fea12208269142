import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Connections } from "../../db/clickhouse/connections";
import { traceIdsAfter } from "../../db/spans/spans";
import type { ReplyOf } from "../../lib/api/routes";
import { messageOf } from "../../lib/base/errors";
import { LIMITS } from "../../lib/limits";
import { ALL_TRACES, ownsTrace } from "../../lib/spans/shard";
import { BatchFollower } from "./batch-follower";
import { FreshBatches } from "./fresh-batches";
import { BUSY_SPANS, type Keeper } from "./turn-keeper";

const POLL_MS = 200;
/** A step costs several queries however few its spans, so one that had many is followed by a longer rest. */
const BUSY_POLL_MS = 500;
const RETRY_MS = 1000;
/** A smaller backlog is soon made up, however long the builder has been held up. */
export const LEAST_LAGGING_SPANS = 50_000;
const TRACES_PER_REBUILD_PAGE = 200;

/** Follows newly stored spans and keeps their turns up to date. */
export class Builder {
  fresh!: FreshBatches;
  /** When a step last succeeded. An idle builder steps too. */
  lastStepMs = Date.now();
  #follower!: BatchFollower;
  #keeper!: Keeper;
  readonly #inTurn = pLimit(1);
  #running: Promise<void> | undefined;
  #stopping = false;

  constructor(
    private readonly db: Connections,
    private readonly newKeeper: () => Keeper,
    private readonly log: Logger,
    private readonly shard = ALL_TRACES,
  ) {
    this.forget();
  }

  /** Starts afresh from storage, after something else has changed it. Call it through `betweenSteps`. */
  forget(): void {
    this.fresh = new FreshBatches();
    this.#follower = new BatchFollower(this.db, this.shard, this.fresh);
    this.#keeper = this.newKeeper();
  }

  get backlog(): number {
    return this.#follower.backlog;
  }

  get builtUntilMs(): number {
    return this.#follower.builtUntilMs;
  }

  get isLagging(): boolean {
    const { spans, ms } = this.#follower.lag;
    return spans > LEAST_LAGGING_SPANS && ms > LIMITS.builderLagSeconds * 1000;
  }

  start(): void {
    this.#running ??= this.#run();
  }

  /** Resolves once every span stored before the call has its turns. */
  async catchUp(): Promise<void> {
    // A step with no spans builds what is buffered.
    while ((await this.#step()) + this.backlog > 0);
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
      await this.#follower.flush(this.#keeper);
      await this.#follower.save();
    }).catch((error: unknown) => {
      this.log.warn(`The builder's checkpoint was not saved, so it will go over some spans again: ${messageOf(error)}`);
    });
  }

  /** Runs work between two of the builder's steps. */
  betweenSteps<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#inTurn(() => this.#keeper.idle().then(work));
  }

  /** The same, for work on its turns. */
  withKeeper<Result>(work: (keeper: Keeper) => Promise<Result>): Promise<Result> {
    return this.betweenSteps(() => work(this.#keeper));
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
