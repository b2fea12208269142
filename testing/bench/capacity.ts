// The breaking point that the GPU queueing view finds on the saturation ramp, against the one from fixed loads.
import { cleanUp, serve } from "../command";
import { breakingPointOf, measureFixedLoad, type FixedLoad } from "../fixed-loads";
import { playScenario } from "../simulation";

const BUDGETS_MS = [1500, 1200];
const LOADS = [18, 21, 24, 27, 30];
/** About 3,000 turns at each load, so that 30 lie past its P99. */
const CALL_MINUTES = 220;
/** None of these was used in choosing the fit's constants. */
const SEEDS = [41, 42, 43, 44, 45, 46, 47, 48];
const RAMP_MINUTES = [5, 1];
const TOLERANCE = 0.15;

const server = await serve();
try {
  // Each run has an hour to itself, or their calls would count as one load.
  let hour = 0;
  const nextStart = (): string => new Date(Date.UTC(2026, 0, 1, hour++)).toISOString();

  const fixed: FixedLoad[] = [];
  for (const calls of LOADS) {
    const plan = { calls, minutes: Math.round(CALL_MINUTES / calls), seed: 1000 + calls, startsAt: nextStart() };
    fixed.push(measureFixedLoad(calls, (await playScenario(server, "healthy", plan)).turns));
  }
  console.table(fixed);

  for (const minutes of RAMP_MINUTES) {
    const rows = [];
    for (const seed of SEEDS) {
      const run = await playScenario(server, "gpu-saturation", { minutes, seed, startsAt: nextStart() });
      for (const budgetMs of BUDGETS_MS) {
        const { state, breakingPoint, low, high } = (await run.get("queueing", `budgetMs=${budgetMs}`)).capacity;
        const fixedLoads = Number(breakingPointOf(fixed, budgetMs).toFixed(1));
        const error = breakingPoint === null ? null : Number((breakingPoint / fixedLoads - 1).toFixed(3));
        rows.push({ budgetMs, seed, state, low, breakingPoint, high, fixedLoads, error });
      }
    }
    console.table(rows.sort((a, b) => b.budgetMs - a.budgetMs));
    const close = rows.filter(({ error }) => error !== null && Math.abs(error) <= TOLERANCE);
    console.log(`Ramps of ${minutes} min: ${close.length} of ${rows.length} within ${100 * TOLERANCE}%.`);
  }
} finally {
  await cleanUp();
}
