import type { UseQueryResult } from "@tanstack/react-query";
import type { Standing } from "../../lib/api/overview-routes";
import type { ReplyOf } from "../../lib/api/routes";
import { useApi } from "../hooks/use-api";
import { useView } from "../hooks/use-view";

/** Services differ in their stages and budgets, so one is broken down at a time: at first, the one with most turns over budget. */
export function useFocus(services: Standing[]): { active: Standing[]; focus: Standing | undefined } {
  const view = useView();
  const active = services.filter(({ turns }) => turns > 0);
  const over = ({ service, overBudget }: Standing): number => (view.hasBudget(service) ? overBudget : 0);
  const [worst] = active.toSorted((a, b) => over(b) - over(a));
  return { active, focus: active.find(({ service }) => service === view.get("_service")) ?? worst };
}

export function useBreakdown(service: string): UseQueryResult<ReplyOf<"breakdown">> {
  const view = useView();
  return useApi("breakdown", { ...view.filter, service, budget: view.budget }, { refresh: "steady" });
}
