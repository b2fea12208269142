import { serviceStandings } from "../../../db/queries/overview/periods";
import { lastHeard, recentByService, trafficBefore } from "../../../db/queries/overview/recent";
import { loadSkews } from "../../../db/spans/clock-skews";
import type { TurnFilter } from "../../../lib/api/filter";
import { greatest } from "../../../lib/base/collections";
import { DAY_MS, MINUTE_MS } from "../../../lib/base/duration";
import type { BudgetChoice } from "../../../lib/budget/budget";
import type { Diagnosis } from "../../../lib/changes/current";
import {
  judgeNow,
  LEAST_SILENCE_MS,
  NOW_MS,
  REMEMBERED_MS,
  slowWithoutBudgetMs,
  USUAL_MS,
  type Finding,
  type Now,
} from "../../../lib/overview/now";
import type { ApiParts } from "../../http/parts";
import { SharedReplies } from "../../http/shared-replies";
import { loadBudgets } from "../budget/budgets";
import { diagnoseIndicator } from "../changes/diagnosis";
import { engineToBlame } from "../queueing/cause";

/** A sender's clock may run a little fast. A turn further ahead must not keep a dead service looking alive. */
const CLOCK_SKEW_MS = 60_000;
const LEAST_QUEUE = 2;
const HAVE_CAUSES: Finding["kind"][] = ["outage", "failing", "slow", "unanswered", "errors"];

/** What several screens can share. */
export const nowCaches = (): { diagnoses: SharedReplies<Diagnosis | null>; usuals: SharedReplies<Usuals> } => ({
  diagnoses: new SharedReplies(),
  usuals: new SharedReplies(),
});
type Usuals = Awaited<ReturnType<typeof serviceStandings>>;

/** Only the dimensions count: a filter such as outcome=clean would make any service look healthy. */
export async function whatIsWrongNow(
  parts: ApiParts,
  { dimensions }: TurnFilter,
  preset?: BudgetChoice,
  { diagnoses, usuals } = nowCaches(),
): Promise<Now> {
  const [{ db }, nowMs] = [parts, Date.now()];
  const since = (agoMs: number): TurnFilter => ({ dimensions, fromMs: nowMs - agoMs, toMs: nowMs + CLOCK_SKEW_MS });
  const [set, heard] = await Promise.all([loadBudgets(parts, preset), lastHeard(db, since(REMEMBERED_MS))]);
  const unbudgeted = new Set([...heard.keys()].filter((service) => !preset && !set.services.includes(service)));
  // Whole minutes, which the rollups answer.
  const toMs = Math.floor((nowMs - NOW_MS) / MINUTE_MS) * MINUTE_MS;
  const dayBefore = { dimensions, fromMs: toMs - DAY_MS, toMs };
  const usual =
    unbudgeted.size > 0
      ? await usuals.get("now", JSON.stringify(dayBefore), () => serviceStandings(db, dayBefore, set.totalsMs))
      : [];
  const slowMs = (service: string): number =>
    slowWithoutBudgetMs(usual.find((one) => one.service === service)?.latencyMs, parts.settings.thresholds.deadAirMs);
  const budgets = set.filledWith(new Map([...unbudgeted].map((service) => [service, slowMs(service)])));
  const quiet = new Map([...heard].filter(([, lastMs]) => nowMs - lastMs >= LEAST_SILENCE_MS));
  // A sender whose clock is behind has not stopped, however old its turns look.
  for (const { service, seenAtMs } of quiet.size > 0 ? await loadSkews(db, nowMs) : [])
    if (nowMs - seenAtMs < LEAST_SILENCE_MS) quiet.delete(service);
  const [recent, silences] = await Promise.all([
    recentByService(db, since(NOW_MS), budgets.totalsMs),
    trafficBefore(db, { dimensions }, quiet),
  ]);
  const lastMs = greatest([...heard.values()]);
  const evidence = { nowMs, lastMs, recent, silences, unbudgeted, budgetOf: (service: string) => budgets.of(service) };
  const now = judgeNow(evidence);
  // This is asked every second, so only the service in the worst trouble is looked into.
  const { service, budgetMs = 0 } = now.findings.find(({ kind }) => HAVE_CAUSES.includes(kind)) ?? {};
  if (service === undefined) return now;
  const others = dimensions?.filter(([name]) => name !== "service") ?? [];
  const its: TurnFilter = { ...since(NOW_MS), dimensions: [...others, ["service", [service]]] };
  const isSlow = now.findings.some((one) => one.kind === "slow" && one.service === service);
  const [engine, diagnosis] = await Promise.all([
    isSlow ? engineToBlame(parts, its, {}, budgets, ({ mostWaiting }) => (mostWaiting ?? 0) >= LEAST_QUEUE) : null,
    diagnoses.get("now", JSON.stringify([its.dimensions, budgetMs]), () =>
      diagnoseIndicator(
        db,
        { type: "latency", thresholdMs: budgetMs },
        { ...its, fromMs: nowMs - USUAL_MS },
        { budget: budgets.of(service) },
      ),
    ),
  ]);
  return judgeNow({
    ...evidence,
    engines: new Map(engine ? [[service, engine]] : []),
    diagnoses: new Map([[service, diagnosis]]),
  });
}
