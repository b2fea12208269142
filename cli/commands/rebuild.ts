import { resolve } from "node:path";
import { Registry } from "prom-client";
import { Builder } from "../../collector/builder";
import { ProblemLog } from "../../collector/problem-log";
import { openDatabase } from "../../db/database";
import { ROUTES, type ReplyOf } from "../../lib/api/routes";
import { InputError } from "../../lib/errors";
import { countOf } from "../../lib/wording";
import { loadSettings } from "../config";
import { dataKindIn } from "../data-directory";
import { createLog } from "../log";
import { postToServer } from "../server-client";
import { createProgress } from "../terminal";

export interface RebuildOptions {
  url: string;
  dataDir?: string;
  config?: string;
}

export async function rebuild({ url, dataDir, config }: RebuildOptions): Promise<void> {
  const { path, reply } = ROUTES.rebuild;
  if (!dataDir) return rebuildPages((cursor) => postToServer(url, cursor ? `${path}?cursor=${cursor}` : path, reply));

  const settings = await loadSettings(config);
  if ((await dataKindIn(dataDir)) === null) throw new InputError(`${dataDir} is not a Turnscope data directory.`);
  const db = await openDatabase({ directory: resolve(dataDir) });
  const log = createLog();
  const problems = new ProblemLog(db.build, log, new Registry());
  try {
    const builder = new Builder(db.build, settings, problems, log);
    await rebuildPages((cursor) => builder.rebuildPage(cursor));
  } finally {
    await problems.close();
    await db.close();
  }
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
