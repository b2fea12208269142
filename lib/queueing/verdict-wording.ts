import { countOf, formatMs, stagePlace } from "../base/wording";
import { poolLabel } from "./pools";
import { FEWEST_SLOW_TURNS, type Verdict } from "./verdict";

const percent = (share: number | null | undefined): string => `${Math.round(100 * (share ?? 0))}%`;
export const formatDepth = (requests: number): string => String(Number(requests.toFixed(requests < 10 ? 1 : 0)));

export function requestsWaiting(requests: number): string {
  const depth = formatDepth(requests);
  return `${depth} ${depth === "1" ? "request" : "requests"} waiting`;
}

/** What is wrong with the engine, as a clause. Null if that is not known. */
export function causeClause({ cause, pools }: Verdict): string | null {
  const name = poolLabel({ pools });
  if (cause === "out_of_slots") return `${name} is out of batch slots`;
  if (cause === "kv_cache_full") return `${name} has a full KV cache`;
  return cause === "prefix_cache_misses" ? `prompts miss the prefix cache${name && ` of ${name}`}` : null;
}

function queueSentences({ slow, usual, pools }: Verdict, turns: string): string[] {
  const { waiting = null, running = null } = pools.length > 0 ? (slow.pool ?? {}) : {};
  const against = usual.queueMs === null ? "" : `, against ${formatMs(usual.queueMs)} in a typical turn`;
  return [
    slow.queueMs !== null && `${turns} queued for ${formatMs(slow.queueMs)} on average${against}.`,
    waiting !== null &&
      `At ${slow.queueMs === null ? `the moments of ${turns.replace(/^T/, "t")}` : "those moments"}, a replica had ${requestsWaiting(waiting)}${running === null ? "" : ` and ${formatDepth(running)} running`}.`,
  ].filter((sentence) => sentence !== false);
}

/** What the engine's own figures show, and what to do about it. */
export function engineSentences({ cause, slow, usual, pools }: Verdict): string[] {
  const cacheUsage = slow.pool?.kvCacheUsage ?? null;
  if (cause === "out_of_slots")
    return cacheUsage === null
      ? ["They mostly waited behind a full batch. Add replicas, or raise its batch size if memory allows."]
      : [
          `They mostly waited behind a full batch, though the KV cache was only ${percent(cacheUsage)} full. Add replicas, or raise its batch size.`,
        ];
  if (cause === "kv_cache_full")
    return [
      `The cache was ${percent(cacheUsage)} full, with no room for another request. Shorten the prompts, or add memory or replicas.`,
    ];
  if (cause !== "prefix_cache_misses") return [];
  return [
    pools.length > 0
      ? `Its hit rate was ${percent(slow.pool?.prefixCacheHitRate)} then, against ${percent(usual.pool?.prefixCacheHitRate)} during typical turns.`
      : `${percent(slow.cacheMissShare)} of them missed it, against ${percent(usual.cacheMissShare)} of typical turns.`,
    "Look for something that changes near the start of the prompt, or for calls that move between replicas.",
  ];
}

/** The answer in a sentence, then what backs it. */
export function verdictSentences(verdict: Verdict): string[] {
  const { cause, isQueueing, stage, slow, usual, pools } = verdict;
  if (slow.turns === 0)
    return [usual.turns > 0 ? "No turn here is over its budget." : "No turn here has a measured wait."];
  if (Math.min(slow.turns, usual.turns) < FEWEST_SLOW_TURNS) {
    const few =
      slow.turns < FEWEST_SLOW_TURNS ? countOf(slow.turns, "slow turn") : countOf(usual.turns, "typical turn");
    return [`${few} cannot show whether the engine is to blame.`];
  }
  if (stage === null) return ["The slowest turns are no slower than the rest, so nothing sets them apart."];
  const turns = `The ${countOf(slow.turns, "slowest turn")}`;
  const place = stagePlace(stage);
  const inStage = `${turns} spent ${formatMs(slow.stagesMs[stage])} in ${place}, against ${formatMs(usual.stagesMs[stage] ?? 0)} in a typical turn.`;
  const queued = slow.queueMs === null ? [] : [`They queued for ${formatMs(slow.queueMs)} on average.`];
  const clause = causeClause(verdict);
  if (cause === "not_the_engine")
    return [`It is not the engine: the slowest turns lose their time in ${place}.`, inStage, ...queued];
  if (cause === "prefix_cache_misses")
    return [`The slowest turns are slow because ${clause}.`, inStage, ...engineSentences(verdict)];
  if (clause)
    return [
      `The slowest turns queue because ${clause}.`,
      ...queueSentences(verdict, turns),
      ...engineSentences(verdict),
    ];
  if (isQueueing) {
    const why = slow.pool
      ? "The engine's metrics do not show why."
      : "Finding out why needs metrics from a linked engine for that time.";
    const where = pools.length > 0 ? `the queue of ${poolLabel(verdict)}` : "an engine's queue";
    return [`The slowest turns wait in ${where}.`, ...queueSentences(verdict, turns), why];
  }
  if (slow.queueMs !== null && slow.queueMs < ((slow.waitMs ?? 0) - (usual.waitMs ?? 0)) / 10)
    return [`The slowest turns are not queueing: they lose the most time in ${place}.`, inStage, ...queued];
  const unseen =
    slow.queueMs === null && !slow.pool
      ? ["They report no queue time, and there are no metrics from a linked engine for that time."]
      : [];
  return ["The data does not show whether the engine is the cause.", inStage, ...queued, ...unseen];
}
