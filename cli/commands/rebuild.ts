import { Registry } from "prom-client";
import { Builder } from "../../collector/build/builder";
import { keeperStorage } from "../../collector/build/keeper-storage";
import { TurnKeeper } from "../../collector/build/turn-keeper";
import { ProblemLog } from "../../collector/metrics/problem-log";
import type { Connections } from "../../db/clickhouse/connections";
import { findUnexplainedDimensions, storeTurnSettings, withStoredSettings } from "../../db/turns/settings";
import { ROUTES, type ReplyOf } from "../../lib/api/routes";
import { InputError } from "../../lib/base/errors";
import { countOf } from "../../lib/base/wording";
import type { Settings } from "../../lib/settings";
import { ALL_TRACES, shardName } from "../../lib/spans/shard";
import { createLog } from "../../runtime/log";
import { isRunningServer, withStorage, type Place } from "../client/data-place";
import { askServer, postToServer } from "../client/server-client";
import { loadSettings } from "../config/config";
import { createProgress } from "../output/terminal";

export async function rebuild(place: Place): Promise<void> {
  if (isRunningServer(place)) return rebuildInServer(place.url);
  const configured = await loadSettings(place.config);
  await withStorage(place, async (db) => {
    const settings = place.config === undefined ? await recallSettings(db.upkeep, configured) : configured;
    await storeTurnSettings(db.upkeep, settings);
    const log = createLog();
    const problems = new ProblemLog(db.build, log, new Registry());
    const derivation = { settings, onNotBuilt: problems.countUnreadable.bind(problems) };
    const builder = new Builder(db.build, () => new TurnKeeper(keeperStorage(db.build), ALL_TRACES, derivation), log);
    await rebuildPages((cursor) => builder.rebuildPage(cursor)).finally(() => problems.close());
  });
}

async function recallSettings(db: Connections, defaults: Settings): Promise<Settings> {
  const unexplained = await findUnexplainedDimensions(db);
  if (unexplained.length === 0) return withStoredSettings(db, defaults);
  throw new InputError(
    `These turns have your own dimensions (${unexplained.join(", ")}), which would be lost. Give the server's --config.`,
  );
}

async function rebuildInServer(url: string): Promise<void> {
  const { path, reply } = ROUTES.rebuild;
  await rebuildPages((cursor) => postToServer(url, cursor ? `${path}?cursor=${cursor}` : path, reply));
  const { shard } = await askServer(url, ROUTES.builder.path, ROUTES.builder.reply);
  if (shard && shard.count > 1) console.log(`That was shard ${shardName(shard)}. Rebuild at each other builder too.`);
}

async function rebuildPages(rebuildPage: (cursor: string | null) => Promise<ReplyOf<"rebuild">>): Promise<void> {
  const progress = createProgress();
  const total = { traces: 0, turns: 0, rowsWritten: 0 };
  const done = (): string => `Rebuilt ${countOf(total.turns, "turn")} from ${countOf(total.traces, "trace")}`;
  let cursor: string | null = null;
  do {
    const page = await rebuildPage(cursor);
    for (const key of ["traces", "turns", "rowsWritten"] as const) total[key] += page[key];
    cursor = page.nextCursor;
    if (cursor) progress.update(`${done()} so far`);
  } while (cursor);
  progress.clear();
  console.log(`${done()}; ${total.rowsWritten === 0 ? "nothing" : countOf(total.rowsWritten, "row")} changed.`);
}
