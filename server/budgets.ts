import { servicesOf } from "../db/turn-lists";
import type { TurnFilter } from "../lib/api/filter";
import type { Budget, PresetName } from "../lib/figures/budget";
import { budgetOf } from "../lib/settings";
import type { ApiParts } from "./parts";

/** A service's budget, unless a preset is asked for. */
export const budgetOfService = (
  { settings }: ApiParts,
  service: string | undefined,
  preset?: PresetName,
): Promise<Budget> => Promise.resolve(budgetOf(settings, service, preset));

/** The budget that the matching turns' services share, or the default one if theirs differ. */
export async function budgetOfTurns(
  parts: ApiParts,
  filter: TurnFilter,
  preset?: PresetName,
): Promise<{ budget: Budget; budgetsDiffer: boolean }> {
  const services = await servicesOf(parts.db, filter);
  const budgets = await Promise.all(services.map((service) => budgetOfService(parts, service, preset)));
  const budgetsDiffer = new Set(budgets.map((budget) => JSON.stringify(budget))).size > 1;
  return {
    budget: (budgetsDiffer ? undefined : budgets[0]) ?? (await budgetOfService(parts, undefined, preset)),
    budgetsDiffer,
  };
}
