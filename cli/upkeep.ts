// What a running process does to its storage from time to time.
import { setTimeout as sleep } from "node:timers/promises";
import { MOST_BACKLOG_SPANS, type Builder } from "../collector/builder";
import { LONGEST_PUT_OFF_MS } from "../collector/put-off-spans";
import { Rederiver } from "../collector/rederiver";
import { Roller } from "../collector/roller";
import { NOTICE_REWRITE_MS } from "../collector/steward";
import { lastRewrite } from "../db/backup";
import { unbuiltSpans } from "../db/checkpoints";
import { dropExpired } from "../db/retention";
import type { Shard } from "../lib/shard";
import { loadBudgets } from "../server/budgets";
import { repeat } from "./repeat";
import type { Running } from "./running";

const ROLL_UP_EVERY_MS = 10_000;
/** It has work again once an older backup is restored. */
const REDERIVE_EVERY_MS = 5000;
const RETENTION_EVERY_MS = 60_000;
/** The longest that a builder in another process takes between checking a trace and loading it. */
const OTHER_BUILDERS_MS = 60_000;
const CHECK_LAG_EVERY_MS = 2000;
/** Checkpoints are saved every few seconds, and stop short of what is put off, so newer spans may well be built. */
const CHECKPOINT_DELAY_MS = LONGEST_PUT_OFF_MS + 10_000;

/** Rollups and retention belong to the first shard's builder, so that one process does them. */
export async function startUpkeep(running: Running, builder: Builder, shard: Shard): Promise<void> {
  const { db, settings } = running;
  const rederiver = new Rederiver(db.build, builder, running.log, shard);
  repeat(running, "Deriving stored turns again", REDERIVE_EVERY_MS, (signal) => rederiver.catchUp(signal));
  if (shard.index === 0) {
    // On the readers' connections, since a large hour would hold up the builder's.
    const roller = new Roller(db.read, async () => (await loadBudgets({ db: db.read, settings })).allowancesMs);
    repeat(running, "Rolling up turns", ROLL_UP_EVERY_MS, (signal) => roller.catchUp(signal));
  }
  if (shard.index === 0 && Object.values(settings.retention).some(Boolean)) {
    const onLateTurns = (startMs: number): void =>
      running.log.warn(
        `Turns of ${new Date(startMs).toISOString().slice(0, 10)} came after that day had passed retention.turns. ` +
          "They were dropped, and not added to its rollups.",
      );
    repeat(running, "Dropping expired data", RETENTION_EVERY_MS, (signal) => {
      const letBuildersFinish = (): Promise<void> =>
        shard.count > 1 ? sleep(OTHER_BUILDERS_MS, undefined, { signal }) : builder.alone(() => Promise.resolve());
      return dropExpired(db, settings.retention, Date.now(), letBuildersFinish, onLateTurns);
    });
  }
  if (!db.isShared) return;
  let known = await lastRewrite(db.build);
  repeat(running, "Checking for erased or restored data", NOTICE_REWRITE_MS, async () => {
    const latest = await lastRewrite(db.build);
    if (latest !== known) await builder.alone(() => Promise.resolve(builder.forget()));
    known = latest;
  });
}

/** Returns whether a builder in another process is far behind, as of a moment ago. */
export function watchOtherBuilders(running: Running): () => boolean {
  let isLagging = false;
  repeat(running, "Checking on the builders", CHECK_LAG_EVERY_MS, async () => {
    isLagging = (await unbuiltSpans(running.db.build, Date.now() - CHECKPOINT_DELAY_MS)) > MOST_BACKLOG_SPANS;
  });
  return () => isLagging;
}
