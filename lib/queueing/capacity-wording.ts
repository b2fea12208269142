import { TURNS_FOR_P99 } from "../base/percentile";
import { countOf, formatCount, formatMs, formatShare } from "../base/wording";
import { plannable, type Capacity } from "./capacity";

/** Half of what a P99 allows. */
const TELLING_MISS_SHARE = 0.005;

/** An estimate, so in whole calls unless it is small. */
export const formatLoad = (load: number): string =>
  load < 10 ? String(Math.round(10 * load) / 10) : formatCount(load);

export function loadLabel(load: number, isPerReplica: boolean): string {
  const calls = `${formatLoad(load)} call${formatLoad(load) === "1" ? "" : "s"}`;
  return `${calls} ${isPerReplica ? "per replica" : "at once"}`;
}

/** The answer in a sentence, then what backs it. */
export function capacitySentences(capacity: Capacity): string[] {
  const { state, breakingPoint, low, high, safeLoad, budgetMs, isPerReplica, looser, turns } = capacity;
  const budget = budgetMs === null ? "budget" : `${formatMs(budgetMs)} budget`;
  const calls = (load: number | null | undefined): string => loadLabel(load ?? 0, isPerReplica);
  if (looser) {
    const own = budgetMs === null ? "The services' own budgets are" : `The ${budget} that these turns have is`;
    const when = state === "missed_when_idle" ? "even at light load" : "at every load here";
    return [
      ...capacitySentences(plannable(capacity)),
      `${own} missed ${when}, so this is for the strictest preset that can be met.`,
    ];
  }
  switch (state) {
    case "found":
      return [
        `The ${budget} breaks at about ${calls(breakingPoint)}.`,
        ...((capacity.lightMissShare ?? 0) >= TELLING_MISS_SHARE
          ? [
              `${formatShare(capacity.lightMissShare)} of turns miss it even at light load (1% are allowed to), so load alone would break it at a higher load.`,
            ]
          : []),
      ];
    case "roughly": {
      const firstMiss = capacity.levels.find(({ waitMs }) => (waitMs.max ?? 0) > (budgetMs ?? Infinity));
      return [
        `The ${budget} probably breaks ${low === null ? "by" : `between ${formatLoad(low)} and`} ${calls(high)}.`,
        ...(firstMiss ? [`The lowest load with a turn over budget was ${formatLoad(firstMiss.load)}.`] : []),
        "More turns near that load are needed for a precise estimate.",
      ];
    }
    case "not_reached":
      return [
        `The ${budget} held at ${calls(safeLoad)}.`,
        "The load never reached a breaking point, so this data cannot say where it is.",
      ];
    case "missed_when_idle":
      return [`The ${budget} is missed even at light load, so it has no breaking point.`];
    case "missed_throughout":
      return [
        `The ${budget} is missed at every load here.`,
        "Only lighter load could show whether it has a breaking point.",
      ];
    case "not_the_engine":
      return [
        `The ${budget} is missed under higher load, but the delay is outside the engine, so this is not its breaking point.`,
      ];
    case "too_few_turns":
      return [
        `${turns < TURNS_FOR_P99 ? "Only " : ""}${countOf(turns, "turn")} cannot show how the P99 changes with load.`,
      ];
  }
}
