import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { Connections } from "../db/connections";
import type { Allowances } from "../db/rollups/measures";
import { periodsToRollUp, rollUp } from "../db/rollups/roll-up";
import { messageOf } from "../lib/errors";

const EVERY_MS = 10_000;
/** Then it looks again, so that a long backlog of old hours does not keep the newest minutes waiting. */
const PERIODS_PER_ROUND = 50;

/** Keeps the rollups up to date. Queries read turns wherever it is behind, so it only ever costs them time. */
export class Roller {
  readonly #stopping = new AbortController();
  #running: Promise<void> | undefined;

  constructor(
    private readonly db: Connections,
    private readonly loadAllowances: () => Promise<Allowances>,
    private readonly now: () => number = Date.now,
  ) {}

  start(log: Logger): void {
    this.#running ??= this.#run(log);
  }

  /** Resolves once no period that has come to rest lacks its rollup. */
  async catchUp(): Promise<void> {
    const { signal } = this.#stopping;
    for (let left = Infinity; left > PERIODS_PER_ROUND;) {
      const allowances = await this.loadAllowances();
      const periods = await periodsToRollUp(this.db, allowances, this.now());
      for (const period of periods.slice(0, PERIODS_PER_ROUND)) {
        signal.throwIfAborted();
        await rollUp(this.db, period, allowances, this.now());
      }
      left = periods.length;
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(log: Logger): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await sleep(EVERY_MS, undefined, { signal })
        .then(() => this.catchUp())
        .catch((error: unknown) => {
          if (!signal.aborted) log.warn(`Rolling up turns failed, and will be tried again: ${messageOf(error)}`);
        });
    }
  }
}
