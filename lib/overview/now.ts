// What is wrong at this moment, in words. Each service is judged by itself, so a busy one cannot hide a small one.
import { z } from "zod";
import { blamedMs } from "../analysis/profile";
import { recordOf, sum } from "../base/collections";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../base/duration";
import type { Spread } from "../base/percentile";
import { countOf, formatCount, formatMs, formatShare, stageLabel, unmeasuredShare } from "../base/wording";
import { worstStageOf } from "../budget/breakdown";
import { budgetFrom, proposedTotalMs, type Budget } from "../budget/budget";
import type { Diagnosis } from "../changes/current";
import { causesLabel } from "../changes/wording";
import { QUEUE_SHARE, type Verdict } from "../queueing/verdict";
import { causeClause } from "../queueing/verdict-wording";
import { STAGES, type Stage } from "../turns/turn";
import { isIncomplete } from "./coverage";
import type { PeriodCounts } from "./periods";

export const NOW_MS = 5 * MINUTE_MS;
/** A service that has been silent for longer is taken to be retired. */
export const REMEMBERED_MS = DAY_MS;
/** A service's usual rate is that of this long before its last turn. */
export const USUAL_MS = HOUR_MS;
/** A turn is only sent when it ends, so a shorter silence can be one long answer. */
export const LEAST_SILENCE_MS = MINUTE_MS;

/** A hosted platform analyses a call before it reports it, and tries a failed webhook again minutes later. */
const REPORTED_WITHIN_MS = 15 * MINUTE_MS;

const CALLS_FOR_A_RATE = 10;
/** Where this many calls are expected, none comes by chance less than once in a thousand times. */
const MISSED_CALLS = 7;
const LIMITS = { outage: 0.1, silent: 0.25, unanswered: 0.01, failed: 0.05, overBudget: 0.05, unclean: 0.2 };
/** Among few turns, one or two slow ones are over the limit by chance, unless they are over a third. */
const SLOW_TURNS = 3;
const JUDGED_FOR_ACCURACY = 20;
const LATELY = `in the last ${NOW_MS / MINUTE_MS} minutes`;

export interface Recent extends PeriodCounts {
  service: string;
  /** Turns with no audio and no failed request. Impatient callers keep these from being unanswered. */
  silent: number;
  asrIncludesSilence: boolean;
  /** Each stage's mean share in the turns that were over budget. */
  overBudgetMeanMs: Record<Stage, number | null>;
  /** What those turns queued for, on average. One that does not report it counts as none. */
  overBudgetQueueMs: number | null;
}

/** A service that has gone quiet, and the calls that it had from `firstMs` until then. */
export interface Silence {
  service: string;
  lastMs: number;
  firstMs: number;
  calls: number;
  /** Its calls are reported only once they are over. */
  isLate?: boolean;
}

/** Gravest first. */
const KINDS = ["outage", "failing", "stopped", "slow", "unanswered", "errors", "turn_taking", "unmeasured"] as const;

const findingSchema = z.object({
  kind: z.enum(KINDS),
  service: z.string(),
  text: z.string(),
  budgetMs: z.number().describe("For a service with no budget, the latency that counts as slow."),
  isQueueing: z.boolean().describe("Waiting in an engine's queue is the cause."),
});
export type Finding = z.infer<typeof findingSchema>;

export const nowSchema = z.object({
  from: z.string().describe("The start of the evaluated window."),
  state: z.enum(["healthy", "trouble", "unknown"]).describe("Unknown when turns are missing or cannot be measured."),
  sentence: z.string().describe("The most severe finding, or the evidence that there is none."),
  findings: z.array(findingSchema).describe("Most severe first."),
});
export type Now = z.infer<typeof nowSchema>;

export const serviceLabel = (service: string): string => service || "Unnamed service";

export function formatSpan(ms: number): string {
  if (ms < 2 * MINUTE_MS) return countOf(Math.floor(ms / 1000), "second");
  if (ms < 2 * HOUR_MS) return countOf(Math.floor(ms / MINUTE_MS), "minute");
  return ms < 48 * HOUR_MS ? countOf(Math.floor(ms / HOUR_MS), "hour") : countOf(Math.floor(ms / DAY_MS), "day");
}

type Found = [kind: Finding["kind"], share: number, text: string, isQueueing?: boolean];

/** Null unless the queue holds much of the time over budget, and a fair part of the whole wait. */
function queueClause(queueMs: number | null, meanMs: number, budget: Budget, engine?: Verdict): string | null {
  const isQueued = queueMs !== null && queueMs >= Math.max(QUEUE_SHARE * (meanMs - budget.totalMs), meanMs / 5);
  if (!isQueued && !engine?.isQueueing) return null;
  const cause = engine && causeClause(engine);
  const how = isQueued ? `those turns queued for ${formatMs(queueMs)} on average` : "requests are queueing";
  return cause ? `${how}, because ${cause}` : how;
}

/** Fewer turns than this do not say what is usual. */
const TURNS_FOR_USUAL = 20;

/** What counts as slow for a service with no budget: half as long again as its usual P95, and dead air in any case. */
export function slowWithoutBudgetMs(usual: Spread | undefined, deadAirMs: number): number {
  const usualMs = usual && usual.count >= TURNS_FOR_USUAL ? usual.p95 : null;
  return Math.max(
    Math.min(usualMs === null ? Infinity : proposedTotalMs(1.5 * usualMs), deadAirMs),
    budgetFrom().totalMs,
  );
}

function troublesOf(recent: Recent, { budgetOf, engines, diagnoses, unbudgeted }: Evidence): Found[] {
  const { service } = recent;
  const [budget, engine, diagnosis] = [budgetOf(service), engines?.get(service), diagnoses?.get(service)];
  const { turns, userTurns, unanswered, failed, overBudget, judged, clean, overBudgetMeanMs } = recent;
  const [name, measured, found] = [serviceLabel(service), recent.latencyMs.count, [] as Found[]];
  const some = (part: number, whole: number, qualifier = ""): string =>
    `${formatCount(part)} of ${countOf(whole, "turn")}${qualifier} ${LATELY}`;

  const { silent } = recent;
  const isFailing = diagnosis?.change?.kind === "failing";
  const cause = diagnosis?.causes.length ? ` The likely cause is “${causesLabel(diagnosis.causes)}”.` : "";
  const ofFailures = isFailing ? cause : "";
  if (silent > unanswered && silent >= SLOW_TURNS && silent / userTurns >= LIMITS.silent) {
    found.push(["outage", silent / userTurns, `${name} gave no answer to ${some(silent, userTurns)}.${ofFailures}`]);
  } else if (unanswered / userTurns >= LIMITS.unanswered) {
    const kind = unanswered / userTurns >= LIMITS.outage ? "outage" : "unanswered";
    found.push([
      kind,
      unanswered / userTurns,
      `${name} gave no answer to ${some(unanswered, userTurns)}.${ofFailures}`,
    ]);
  }
  if (failed / turns >= LIMITS.failed) {
    // A request that fails at once can end the turn before the wait counts as unanswered.
    const kind = measured === 0 && found.length === 0 ? "failing" : "errors";
    found.push([kind, failed / turns, `${name} had a failed request in ${some(failed, turns)}.${ofFailures}`]);
  }
  if (overBudget / measured > (overBudget >= SLOW_TURNS ? LIMITS.overBudget : 1 / 3)) {
    const meanMs = sum(Object.values(overBudgetMeanMs).map((ms) => ms ?? 0));
    const change = isFailing ? null : diagnosis?.change;
    const stage =
      change?.stage ??
      worstStageOf(
        meanMs,
        recordOf(STAGES, (one) => blamedMs(overBudgetMeanMs, one)),
        budget,
      );
    const queue =
      change?.kind === "slower" && !engine?.isQueueing
        ? null
        : queueClause(recent.overBudgetQueueMs, meanMs, budget, engine);
    const place = stage && stage !== "other" ? stageLabel(stage, recent) : null;
    const blame = queue ?? (place && (change ? `${place} is slower than usual` : `the worst stage is ${place}`));
    const isLoad = queue !== null && diagnosis?.change?.basis === "provider";
    const limit = formatMs(budget.totalMs);
    const slow = unbudgeted?.has(service) ? `took over ${limit}` : `was over its ${limit} budget`;
    const text = `${name} ${slow} in ${some(overBudget, measured)}${blame ? `; ${blame}` : ""}.${isLoad ? "" : cause}`;
    found.push(["slow", overBudget / measured, text, queue !== null]);
  }
  const unclean = judged - clean - unanswered;
  if (judged >= JUDGED_FOR_ACCURACY && unclean / judged > LIMITS.unclean) {
    const text = `${name} talked over callers or left dead air in ${some(unclean, judged, " with a known outcome")}.`;
    found.push(["turn_taking", unclean / judged, text]);
  }
  const { coverage } = recent;
  if (isIncomplete(coverage)) {
    const text = `${name} could not be measured in ${unmeasuredShare(coverage)} ${LATELY}.`;
    found.push(["unmeasured", coverage.unmeasured / coverage.utterances, text]);
  }
  if (found.length === 0 && measured === 0 && userTurns > 0) {
    found.push([
      "unmeasured",
      1,
      `${name} had ${countOf(userTurns, "turn")} ${LATELY}, but none with a measured answer.`,
    ]);
  }
  if (userTurns === 0 && turns >= CALLS_FOR_A_RATE)
    found.push(["unmeasured", 1, `${name} spoke ${countOf(turns, "time")} ${LATELY}, but heard no caller.`]);
  return found;
}

/** By calls, not turns: turns come in bursts, while calls come one by one. */
function stopOf({ service, lastMs, firstMs, calls, isLate }: Silence, nowMs: number): Found[] {
  const silentMs = nowMs - lastMs;
  const busyMs = Math.max(lastMs - firstMs, MINUTE_MS);
  const overdueMs = silentMs - (isLate ? REPORTED_WITHIN_MS : 0);
  if (overdueMs < LEAST_SILENCE_MS || calls < CALLS_FOR_A_RATE || (calls * overdueMs) / busyMs < MISSED_CALLS)
    return [];
  const before = `${countOf(calls, "call")} in the ${formatSpan(Math.round(busyMs / MINUTE_MS) * MINUTE_MS)} before`;
  const text = `Data from ${serviceLabel(service)} has stopped: nothing for ${formatSpan(silentMs)}, after ${before}.`;
  // A service that has just stopped comes before one that stopped last night.
  return [["stopped", 1 / silentMs, text]];
}

interface Evidence {
  nowMs: number;
  /** The last known moment of any service, if it is remembered. */
  lastMs: number | null;
  recent: readonly Recent[];
  silences: readonly Silence[];
  budgetOf: (service: string) => Budget;
  /** The services for which that is no budget that anyone set. */
  unbudgeted?: ReadonlySet<string>;
  /** By service, the verdict on an engine that is to blame. */
  engines?: ReadonlyMap<string, Verdict>;
  /** By service, what is behind its slow or silent turns. */
  diagnoses?: ReadonlyMap<string, Diagnosis | null>;
}

export function judgeNow(evidence: Evidence): Now {
  const { nowMs, lastMs, recent, silences, budgetOf, unbudgeted } = evidence;
  const findings = [
    ...recent.flatMap((one) => troublesOf(one, evidence).map((found) => [one.service, ...found] as const)),
    ...silences.flatMap((one) => stopOf(one, nowMs).map((found) => [one.service, ...found] as const)),
  ]
    .sort(([, kindA, shareA], [, kindB, shareB]) => KINDS.indexOf(kindA) - KINDS.indexOf(kindB) || shareB - shareA)
    .map(([service, kind, , text, isQueueing = false]) => ({
      kind,
      service,
      text,
      isQueueing,
      budgetMs: budgetOf(service).totalMs,
    }));
  const verdict = (state: Now["state"], sentence: string): Now => ({
    from: new Date(nowMs - NOW_MS).toISOString(),
    state,
    sentence,
    findings,
  });

  const [gravest] = findings;
  if (gravest) return verdict(gravest.kind === "unmeasured" ? "unknown" : "trouble", gravest.text);
  if (recent.length === 0) {
    const span = lastMs === null ? `over ${formatSpan(REMEMBERED_MS)}` : formatSpan(Math.max(nowMs - lastMs, 0));
    return verdict("unknown", `No turns have arrived for ${span}.`);
  }
  const measured = sum(recent.map(({ latencyMs }) => latencyMs.count));
  if (measured === 0) return verdict("unknown", `No caller has spoken ${LATELY}.`);
  if (recent.some(({ service }) => unbudgeted?.has(service)))
    return verdict("healthy", `Nothing stands out now, in ${countOf(measured, "measured turn")} ${LATELY}.`);
  const within = formatShare(1 - sum(recent.map(({ overBudget }) => overBudget)) / measured);
  return verdict(
    "healthy",
    `Nothing stands out now: ${within} of ${countOf(measured, "measured turn")} ${LATELY} were within budget.`,
  );
}
