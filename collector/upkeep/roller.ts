import type { Connections } from "../../db/clickhouse/connections";
import type { Allowances } from "../../db/rollups/measures";
import { periodsToRollUp, rollUp } from "../../db/rollups/roll-up";

/** Then it looks again, so that a long backlog of old hours does not keep the newest minutes waiting. */
const PERIODS_PER_ROUND = 50;

/** Keeps the rollups up to date. Queries read turns wherever it is behind, so it only ever costs them time. */
export class Roller {
  constructor(
    private readonly db: Connections,
    private readonly loadAllowances: () => Promise<Allowances>,
    private readonly now: () => number = Date.now,
  ) {}

  /** Resolves once no period that has come to rest lacks its rollup. */
  async catchUp(stopping?: AbortSignal): Promise<void> {
    for (let left = Infinity; left > PERIODS_PER_ROUND;) {
      const allowances = await this.loadAllowances();
      const periods = await periodsToRollUp(this.db, allowances, this.now());
      for (const period of periods.slice(0, PERIODS_PER_ROUND)) {
        stopping?.throwIfAborted();
        await rollUp(this.db, period, allowances, this.now());
      }
      left = periods.length;
    }
  }
}
