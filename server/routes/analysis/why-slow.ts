import type { Connections } from "../../../db/clickhouse/connections";
import { explainSlowness } from "../../../lib/analysis/explain-slowness";
import type { Question, WhySlow } from "../../../lib/analysis/why-slow";
import type { TurnFilter } from "../../../lib/api/filter";
import { listed, readHistory } from "../changes/history";

export async function whySlow(
  db: Connections,
  filter: TurnFilter,
  question: Question,
): Promise<Omit<WhySlow, "budgetsDiffer">> {
  const history = await readHistory(db, filter, { selection: question });
  const { found, ...why } = await explainSlowness(history, question);
  return { ...why, changes: await listed(db, history, found), sampledShare: history.sampledShare };
}
