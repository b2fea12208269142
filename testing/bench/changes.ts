// Plays seeded days with planted changes through the search, and counts what it finds. FIRST_SEED and DAYS choose others.
import { findChanges } from "../../lib/changes/find";
import { tableOfTurns } from "../../lib/changes/turn-table";
import { fieldsOf, judgeDay, makeDay } from "../made-up-days";

/** Seeds below 2,000 were used in choosing the search's constants. */
const FIRST_SEED = Number(process.env.FIRST_SEED ?? 200_000);
const DAYS = Number(process.env.DAYS ?? 240);

const counts = { turns: 0, due: 0, found: 0, innocent: 0, healthy: 0, alarms: 0 };
for (let seed = FIRST_SEED; seed < FIRST_SEED + DAYS; seed++) {
  const day = makeDay(seed);
  const changes = (await findChanges(tableOfTurns(day.turns.map(fieldsOf)))).map(({ change }) => change);
  const { due, missed, innocent } = judgeDay(day, changes);
  const isHealthy = day.planted.length === 0;
  counts.turns += day.turns.length;
  counts.due += due.length;
  counts.found += due.length - missed.length;
  counts.innocent += Number(innocent.length > 0);
  counts.healthy += Number(isHealthy);
  counts.alarms += Number(isHealthy && changes.length > 0);
  const faults = [
    ...missed.map(({ type }) => `missed ${type}`),
    ...innocent.map(({ causes }) => `blamed ${JSON.stringify(causes)}`),
    ...(isHealthy && changes.length > 0 ? ["a change on a healthy day"] : []),
  ];
  if (faults.length > 0) console.log(`Seed ${seed}, ${day.turns.length} turns: ${faults.join(", ")}`);
}

const line = (what: string, part: number, whole: number): void =>
  console.log(`${what}: ${part} of ${whole} (${((100 * part) / whole).toFixed(1)}%)`);
console.log(`${DAYS} days, ${counts.turns} turns`);
line("Changes found with the right stage and cause", counts.found, counts.due);
line("Days that blame something innocent", counts.innocent, DAYS);
line("Healthy days that show a change", counts.alarms, counts.healthy);
