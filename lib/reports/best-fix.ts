import { formatMs, stageLabel, stagePlace } from "../base/wording";
import { largestStageOf, reportsStages, slowestSharesMs, stageGains, type Breakdown } from "../budget/breakdown";
import type { BestFix } from "./report";

const noStage = (text: string): BestFix => ({ stage: null, gainMs: null, text });

/** The stage whose fix would win most. Without a budget there is nothing to cut a stage to, so no gain is claimed. */
export function findBestFix(p99Ms: number | null, breakdown: Breakdown, hasBudget: boolean): BestFix {
  if (p99Ms === null) return noStage("Unknown: no turn has a measured latency.");
  if (!reportsStages(breakdown)) return noStage("Unknown: these turns report no stages.");
  const sharesMs = slowestSharesMs(breakdown.stages);
  const longest = largestStageOf(sharesMs);
  if (!hasBudget || breakdown.stages.every(({ p99IfOnBudgetMs }) => p99IfOnBudgetMs === null)) {
    const reason = hasBudget ? "The budget has changed" : "No budget is set";
    if (!longest) return noStage(`Unknown. ${reason}.`);
    const text = `${reason}. The slowest turns spend most in ${stagePlace(longest, breakdown)}: ${formatMs(sharesMs[longest])}.`;
    return { stage: longest, gainMs: null, text };
  }
  const [best] = stageGains(p99Ms, breakdown);
  if (!best) return noStage("Cutting any one stage to its budget would leave the P99 as it is.");
  const { stage, gainMs, thenMs } = best;
  const label = stage === "other" ? "Unreported time" : stageLabel(stage, breakdown);
  return {
    stage,
    gainMs,
    text: `${label} on budget would cut the P99 by about ${formatMs(gainMs)}, to ${formatMs(thenMs)}.`,
  };
}
