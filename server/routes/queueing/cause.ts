import { sampledIfMany } from "../../../db/queries/changes/sampling";
import { poolAtTicks, poolsSeen } from "../../../db/queries/queueing/pools";
import {
  contrastOf,
  modelsUsed,
  outlineOf,
  sidesOf,
  type Contrast,
  type Served,
  type SideOfTurns,
} from "../../../db/queries/queueing/turns";
import { servicesIn } from "../../../db/turns/filter";
import type { Question } from "../../../lib/analysis/why-slow";
import type { TurnFilter } from "../../../lib/api/filter";
import { sum } from "../../../lib/base/collections";
import { allowanceMs, type Budget } from "../../../lib/budget/budget";
import { mayServe, servingsOf, type SeenPool, type Serving } from "../../../lib/queueing/pools";
import { ticksOver, type PoolAtTick, type Ticks } from "../../../lib/queueing/ticks";
import { engineStages, judge, poolSideOf, type Side, type Verdict } from "../../../lib/queueing/verdict";
import { PROVIDER_STAGES } from "../../../lib/turns/turn";
import type { ApiParts } from "../../http/parts";
import type { Budgets } from "../budget/budgets";

const MOST_SUSPECTS = 4;

export async function servingsIn({ db, settings }: ApiParts, filter: TurnFilter, seen: SeenPool[]): Promise<Serving[]> {
  return seen.length > 0 ? servingsOf(seen, settings.engines, await modelsUsed(db, filter)) : [];
}

/** Where no link names services, the filter's stand in, as the calls that share an engine. */
export function servedBy(serving: Serving | null, filter: TurnFilter): Served {
  const { services = [], models = [], stages = [...PROVIDER_STAGES] } = serving ?? {};
  const isLinked = serving !== null && serving.link !== "unknown";
  return { filter, models, stages, services: isLinked ? services : servicesIn(filter) };
}

/** A filter that picks some of an endpoint's models leaves out the queues of the others. */
export function narrowed(serving: Serving, { dimensions = [] }: TurnFilter): Serving {
  const picked = dimensions.flatMap(([name, values]) =>
    serving.stages.some((one) => name === `${one}Model`) ? values : [],
  );
  const queues = serving.queues.filter((model) => picked.includes(model));
  return queues.length > 0 ? { ...serving, queues } : serving;
}

interface Inquiry {
  serving: Serving | null;
  served: Served;
  ticks: Ticks;
  pool: readonly PoolAtTick[];
  contrast: Contrast;
  budgets: Pick<Budgets, "of" | "services" | "totalsMs">;
}

export async function verdictOf({ db }: ApiParts, inquiry: Inquiry): Promise<Verdict> {
  const { serving, served, ticks, pool, contrast, budgets } = inquiry;
  const allowed = (budget: Budget): number => sum(engineStages(served.stages).map((one) => allowanceMs(budget, one)));
  const allowancesMs = {
    own: new Map(budgets.services.map((service) => [service, allowed(budgets.of(service))])),
    otherwise: allowed(budgets.of(undefined)),
  };
  const { slow, usual } = await sidesOf(db, served, ticks, contrast, { totalsMs: budgets.totalsMs, allowancesMs });
  const withPool = ({ turnsAtTick, ...side }: SideOfTurns): Side => ({ ...side, pool: poolSideOf(turnsAtTick, pool) });
  return judge(withPool(slow), withPool(usual), serving);
}

/** The verdict on the engine whose own figures account for most of the selected turns, or of those over budget. */
export async function engineToBlame(
  parts: ApiParts,
  filter: TurnFilter,
  selection: Pick<Question, "fromMs" | "toMs" | "minMs" | "maxMs">,
  budgets: Budgets,
  isSuspect: (pool: SeenPool) => boolean = () => true,
): Promise<Verdict | null> {
  const seen = await poolsSeen(parts.db, filter);
  const suspects = seen.filter(isSuspect).map(({ name }) => name);
  if (suspects.length === 0) return null;
  const read = await sampledIfMany(parts.db, filter);
  const servings = (await servingsIn(parts, read, seen)).filter(
    (one) =>
      one.link !== "unknown" && mayServe(one, servicesIn(filter)) && one.pools.some((name) => suspects.includes(name)),
  );
  const verdicts: Verdict[] = [];
  for (const serving of servings.slice(0, MOST_SUSPECTS)) {
    const served = servedBy(serving, read);
    const { firstMs, lastMs, waitMs } = await outlineOf(parts.db, served);
    if (firstMs === null || lastMs === null) continue;
    const ticks = ticksOver(firstMs, lastMs, read.isSampled);
    const pool = await poolAtTicks(parts.db, narrowed(serving, filter), ticks);
    const contrast = contrastOf(selection, waitMs.p50 ?? 0, budgets.totalsMs);
    verdicts.push(await verdictOf(parts, { serving, served, ticks, pool, contrast, budgets }));
  }
  return verdicts.filter(({ pools }) => pools.length > 0).sort((a, b) => b.slow.turns - a.slow.turns)[0] ?? null;
}
