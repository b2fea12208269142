// The overview's and the budget view's routes over a month of turns.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { Roller } from "../../collector/upkeep/roller";
import { raw } from "../../db/clickhouse/sql";
import { DEFAULT_SETTINGS } from "../../lib/settings";
import { loadBudgets } from "../../server/routes/budget/budgets";
import { scratchFolder, serve, type Server } from "../command";
import { insertManyTurns } from "./many-turns";
import { inStorage, result, whole } from "./stage";

const TURNS = Number(process.env.TURNS ?? 10_000_000);
const MONTH_MS = 30 * 86_400_000;
const OVERVIEW = [
  "overview",
  "overview/traffic",
  "overview/now",
  "series",
  "heatmap",
  "budgets",
  "releases",
  "warnings",
];
const FILTERS = ["region=eu", "customer=customer-7", "region=eu&llmModel=llm-8b", "outcome=clean", "minLatencyMs=1500"];

/** The median of five, after one to bring the files into the page cache. Nothing else is cached. */
async function timeOf(server: Server, path: string): Promise<string> {
  const times: number[] = [];
  for (let round = 0; round < 6; round++) {
    const before = performance.now();
    const reply = await server.get(path);
    if (reply.error) throw new Error(`${path}: ${reply.error.message}`);
    times.push(performance.now() - before);
  }
  return whole(times.slice(1).sort((a, b) => a - b)[2] ?? NaN);
}

/** A directory that is named in KEEP is filled only once. */
async function filled(directory = process.env.KEEP ?? scratchFolder()): Promise<string> {
  if (existsSync(join(directory, "clickhouse"))) return directory;
  await (await serve(directory)).stop();
  await inStorage(directory, async (db) => {
    await insertManyTurns(db, { turns: TURNS, fromMs: Date.now() - MONTH_MS, toMs: Date.now(), customers: 200 });
    await db.command(raw("INSERT INTO rollup_changes SELECT DISTINCT at_ms - at_ms % 60000, 1 FROM turns"));
    const { allowancesMs } = await loadBudgets({ db, settings: DEFAULT_SETTINGS });
    await new Roller(db, () => Promise.resolve(allowancesMs)).catchUp();
  });
  return directory;
}

export async function queries(): Promise<void> {
  const server = await serve(await filled());
  const range = `from=${new Date(Date.now() - MONTH_MS + 1_234_567).toISOString()}`;
  const each = async (routes: string[], filter: string): Promise<string> => {
    const times: string[] = [];
    for (const route of routes) times.push(`${route} ${await timeOf(server, `${route}?${range}&${filter}`)}`);
    return times.join(", ");
  };
  result("Turns in the range", whole((await server.get(`summary?${range}`)).turns));
  result("No filter, ms", await each([...OVERVIEW, "status", "summary", "breakdown"], ""));
  result("service=support, ms", await each([...OVERVIEW, "breakdown"], "service=support"));
  if (TURNS <= 10_000_000)
    for (const filter of FILTERS)
      result(`${filter}, ms`, await each(["overview", "series", "budgets", "breakdown"], filter));
  const call = `call-${Math.floor(TURNS / 30)}`;
  if ((await server.allTurns(`conversationId=${call}`)).length === 0) throw new Error(`${call} was not found`);
  result("One conversation by id, ms", await timeOf(server, `turns?conversationId=${call}`));
  await server.stop();
}
