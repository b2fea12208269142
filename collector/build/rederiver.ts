import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import type { Connections } from "../../db/clickhouse/connections";
import { findDayBefore, listTracesOfDay, loadProgress, saveProgress } from "../../db/spans/rederivations";
import { ALL_TRACES, ownsTrace } from "../../lib/spans/shard";
import { DERIVATION_VERSION } from "../../lib/turns/derivation";
import type { Builder } from "./builder";

/** Live calls wait for a page. */
const TRACES_PER_PAGE = 50;

/** Corrects the stored turns of a builder's shard after an upgrade, a change of settings, or the restore of an older backup. */
export class Rederiver {
  constructor(
    private readonly db: Connections,
    private readonly builder: Builder,
    private readonly log: Logger,
    private readonly shard = ALL_TRACES,
    private readonly derivation = DERIVATION_VERSION,
  ) {}

  /** Resolves once all is done. It rests for as long as it works, which leaves live calls half of the builder. */
  async catchUp(stopping?: AbortSignal): Promise<void> {
    if ((await loadProgress(this.db, this.derivation, this.shard))?.dayMs === null) return;
    let pages = 0;
    for (let startedAt = performance.now(); await this.step(); startedAt = performance.now()) {
      if (pages++ === 0)
        this.log.warn(
          "Deriving stored turns again for this version and these settings, newest first. Until then, some figures are the old ones.",
        );
      await sleep(performance.now() - startedAt, undefined, { signal: stopping });
    }
    if (pages > 0) this.log.warn("All stored turns that still have their spans are up to date.");
  }

  /** Does one page, and says whether more are left. A page that is done twice does no harm. */
  step(): Promise<boolean> {
    const { db, derivation, shard } = this;
    return this.builder.withKeeper(async (keeper) => {
      const saved = await loadProgress(db, derivation, shard);
      let progress = saved ?? (await findDayBefore(db));
      const { dayMs, afterTrace } = progress;
      if (dayMs !== null) {
        const limit = TRACES_PER_PAGE * shard.count;
        const traceIds = await listTracesOfDay(db, dayMs, afterTrace, limit);
        await keeper.correct(traceIds.filter((traceId) => ownsTrace(shard, traceId)));
        const last = traceIds[limit - 1];
        progress = last === undefined ? await findDayBefore(db, dayMs) : { dayMs, afterTrace: last };
      }
      // Another process may have restored a backup meanwhile, which brings progress of its own.
      if (!isDeepStrictEqual(await loadProgress(db, derivation, shard), saved)) return true;
      await saveProgress(db, derivation, shard, progress);
      return progress.dayMs !== null;
    });
  }
}
