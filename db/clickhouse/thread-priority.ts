import { existsSync, readdirSync } from "node:fs";
import { getPriority, setPriority } from "node:os";

/** A thread then gets a third of the share of one that was left alone. */
const STEPS_DOWN = 5;
const LOWEST = 19;
/** Only Linux has this, and a priority for each thread. */
const THREADS = "/proc/self/task";

/**
 * The main thread needs over half a core under load, and would get only an equal share when merges, rollups and queries
 * coincide. A thread can only step down without privileges, so all the others do, and those that they start inherit it.
 */
export function favourMainThread(): void {
  if (!existsSync(THREADS)) return;
  const priority = Math.min(getPriority() + STEPS_DOWN, LOWEST);
  for (const thread of readdirSync(THREADS).map(Number)) {
    try {
      if (thread !== process.pid) setPriority(thread, priority);
    } catch {
      // It has ended meanwhile.
    }
  }
}
