// What a running process does to its storage from time to time.
import { setTimeout as sleep } from "node:timers/promises";
import { LEAST_LAGGING_SPANS, type Builder } from "../collector/build/builder";
import { Rederiver } from "../collector/build/rederiver";
import { NOTICE_REWRITE_MS } from "../collector/upkeep/data-manager";
import { RetentionClock } from "../collector/upkeep/retention-clock";
import { Roller } from "../collector/upkeep/roller";
import { unbuiltSpans } from "../db/spans/checkpoints";
import { findUnexplainedDimensions, storeTurnSettings, withStoredSettings } from "../db/turns/settings";
import { lastRewrite } from "../db/upkeep/backup";
import { dropExpired } from "../db/upkeep/retention";
import type { Shard } from "../lib/spans/shard";
import { loadBudgets } from "../server/routes/budget/budgets";
import { repeat } from "./repeat";
import type { Running } from "./running";

const ROLL_UP_EVERY_MS = 10_000;
/** It has work again once an older backup is restored. */
const REDERIVE_EVERY_MS = 5000;
const RETENTION_EVERY_MS = 60_000;
/** The longest that a builder in another process takes between checking a trace and loading it. */
const OTHER_BUILDERS_MS = 60_000;
const CHECK_LAG_EVERY_MS = 2000;
/** Checkpoints trail by up to 25 s, and the restart of a builder's pod must not have spans sent back. */
const OTHER_BUILDERS_LAG_MS = 120_000;

/** Rollups and retention belong to the first shard's builder, so that one process does them. */
export async function startUpkeep(running: Running, builder: Builder, shard: Shard): Promise<void> {
  const { db, settings } = running;
  await keepTurnsCurrent(running, builder, shard);
  if (shard.index === 0) {
    // On the readers' connections, since a large hour would hold up the builder's.
    const roller = new Roller(db.read, async () => (await loadBudgets({ db: db.read, settings })).allowancesMs);
    repeat(running, "Rolling up turns", ROLL_UP_EVERY_MS, (signal) => roller.catchUp(signal));
  }
  if (shard.index === 0 && Object.values(settings.retention).some(Boolean)) {
    const onDropped = (table: string, startMs: number, wasFinal: boolean): void => {
      const late = table === "turns" && wasFinal ? " They came after that day had expired, and are in no rollup." : "";
      running.log.warn(
        `Dropped the ${table} of ${new Date(startMs).toISOString().slice(0, 10)}, as retention asks.${late}`,
      );
    };
    const clock = new RetentionClock(db.upkeep, running.log);
    // Before any span is taken, since the newest one stands in for a reading that was never saved.
    await clock.read();
    repeat(running, "Dropping expired data", RETENTION_EVERY_MS, async (signal) => {
      const letBuildersFinish = (): Promise<void> =>
        shard.count > 1
          ? sleep(OTHER_BUILDERS_MS, undefined, { signal })
          : builder.betweenSteps(() => Promise.resolve());
      return dropExpired(db, settings.retention, await clock.read(), letBuildersFinish, onDropped);
    });
  }
  if (!db.isShared) return;
  let known = await lastRewrite(db.build);
  repeat(running, "Checking for erased or restored data", NOTICE_REWRITE_MS, async () => {
    const latest = await lastRewrite(db.build);
    if (latest !== known) await builder.betweenSteps(() => Promise.resolve(builder.forget()));
    known = latest;
  });
}

/** The settings are compared at start and after a restore only, or two builders with other files would take turns. */
async function keepTurnsCurrent(running: Running, builder: Builder, shard: Shard): Promise<void> {
  const { db, settings, log, hasConfig } = running;
  const prepare = async (): Promise<Rederiver | null> => {
    if (!hasConfig) {
      const unexplained = await findUnexplainedDimensions(db.upkeep);
      if (unexplained.length > 0) {
        log.warn(
          `Stored turns have your own dimensions (${unexplained.join(", ")}). Start with --config to keep them.`,
        );
        return null;
      }
      const stored = await withStoredSettings(db.upkeep, settings);
      await builder.betweenSteps(() => {
        Object.assign(settings, stored);
        return Promise.resolve(builder.forget());
      });
    }
    return new Rederiver(db.build, builder, log, shard, await storeTurnSettings(db.upkeep, settings));
  };
  let [rewrite, rederiver] = [await lastRewrite(db.build), await prepare()];
  repeat(running, "Deriving stored turns again", REDERIVE_EVERY_MS, async (signal) => {
    const latest = await lastRewrite(db.build);
    if (latest !== rewrite) [rewrite, rederiver] = [latest, await prepare()];
    await rederiver?.catchUp(signal);
  });
}

/** Returns whether a builder in another process is far behind, as of a moment ago. */
export function watchOtherBuilders(running: Running): () => boolean {
  let isLagging = false;
  repeat(running, "Checking on the builders", CHECK_LAG_EVERY_MS, async () => {
    isLagging = (await unbuiltSpans(running.db.build, Date.now() - OTHER_BUILDERS_LAG_MS)) > LEAST_LAGGING_SPANS;
  });
  return () => isLagging;
}
