import { Roller } from "../collector/roller";
import { loadBudgets } from "../server/budgets";
import type { Running } from "./running";

export function startRollups(running: Running): Roller {
  const { db, settings } = running;
  // On the readers' connections, since a large hour would hold up the builder's.
  const roller = new Roller(db.read, async () => (await loadBudgets({ db: db.read, settings })).allowancesMs);
  roller.start(running.log);
  running.onClose(() => roller.stop());
  return roller;
}
