import { LONGEST_HOLD_MS, poolsSeen, replicasAt } from "../db/pool-figures";
import { filterFrom } from "../lib/api/filter";
import type { QUEUE_ROUTES } from "../lib/api/queue-routes";
import { mayServe } from "../lib/queueing/pools";
import { loadBudgets } from "./budgets";
import { msOf } from "./parameters";
import type { ApiParts, HandlersOf } from "./parts";
import { engineToBlame, servingsIn } from "./queue-cause";
import { queueingOf } from "./queueing";

export const queueHandlers = (parts: ApiParts): HandlersOf<typeof QUEUE_ROUTES> => ({
  queueing: ({ budget, budgetMs, engine, calls, ...query }) =>
    queueingOf(parts, filterFrom(query), { budget, budgetMs, engine, calls }),

  async queueCause({ budget, selectedFrom, selectedTo, selectedMinMs, selectedMaxMs, ...query }) {
    const budgets = await loadBudgets(parts, budget);
    const bounds = { fromMs: msOf(selectedFrom), toMs: msOf(selectedTo), minMs: selectedMinMs, maxMs: selectedMaxMs };
    return { verdict: await engineToBlame(parts, filterFrom(query), bounds, budgets) };
  },

  async enginesAt({ at, service, model: models }) {
    const atMs = Date.parse(at);
    const around = { fromMs: atMs - LONGEST_HOLD_MS, toMs: atMs + LONGEST_HOLD_MS };
    const seen = await poolsSeen(parts.db, around);
    const servings = (await servingsIn(parts, around, seen)).filter((one) => mayServe(one, [service], models));
    const names = servings.flatMap(({ pools, gpuPools }) => [...pools, ...gpuPools]);
    const replicas = names.length > 0 ? await replicasAt(parts.db, around, atMs) : [];
    return { servings, replicas: replicas.filter(({ pool, state }) => names.includes(pool) && state !== "gone") };
  },
});
