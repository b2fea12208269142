import { LONGEST_HOLD_MS, poolsSeen, replicasAt } from "../../../db/queries/queueing/pools";
import { filterFrom } from "../../../lib/api/filter";
import type { QUEUEING_ROUTES } from "../../../lib/api/queueing-routes";
import { mayServe } from "../../../lib/queueing/pools";
import { msOf } from "../../http/parameters";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { loadBudgets } from "../budget/budgets";
import { engineToBlame, servingsIn } from "./cause";
import { queueingOf } from "./queueing";

export const queueingHandlers = (parts: ApiParts): HandlersOf<typeof QUEUEING_ROUTES> => ({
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
