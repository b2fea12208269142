// The one place that knows which budget holds: a preset that was asked for, else an edited one, else the file's.
import { loadPreferences, savePreference } from "../../../db/settings/preferences";
import { extentOf } from "../../../db/turns/extent";
import { servicesIn } from "../../../db/turns/filter";
import type { TurnFilter } from "../../../lib/api/filter";
import { recordOf } from "../../../lib/base/collections";
import {
  allowanceMs,
  budgetFrom,
  budgetSettingSchema,
  type Budget,
  type BudgetSetting,
  type PerService,
  type BudgetChoice,
  type ServiceBudget,
} from "../../../lib/budget/budget";
import { serviceSettings } from "../../../lib/settings";
import { STAGES, type Stage } from "../../../lib/turns/turn";
import type { ApiParts } from "../../http/parts";

const TOPIC = "budget";

export interface Budgets {
  /** The services that the file or an edit gives a budget. */
  services: string[];
  /** A service's own, whatever preset was asked for. */
  settingOf(service: string): ServiceBudget;
  of(service: string | undefined): Budget;
  /** The one that these services share, or null if theirs differ. */
  sharedBy(services: readonly string[]): Budget | null;
  /** For a query that holds each turn to its own service's budget. */
  totalsMs: PerService;
  allowancesMs: Record<Stage, PerService>;
  /** The same, with these totals for some services that have no budget. */
  filledWith(totalsMs: ReadonlyMap<string, number>): Budgets;
}

/** Read for each request, since another process may have stored an edit. */
export async function loadBudgets(
  { db, settings }: Pick<ApiParts, "db" | "settings">,
  preset?: BudgetChoice,
): Promise<Budgets> {
  const edited = await loadPreferences(db, TOPIC, budgetSettingSchema);
  const inFile = Object.keys(settings.services).filter((service) => serviceSettings(settings, service).budget);
  const services = [...new Set([...inFile, ...edited.keys()])];
  const settingOf = (service: string): ServiceBudget => {
    const [edit, written] = [edited.get(service), serviceSettings(settings, service).budget];
    const origin = edit ? "edited" : written ? "file" : "default";
    return { service, budget: budgetFrom(edit ?? written), origin, fileBudget: written ? budgetFrom(written) : null };
  };
  const fallback = budgetFrom(preset);
  const filledWith = (standIns: ReadonlyMap<string, number>): Budgets => {
    const of = (service = ""): Budget =>
      preset ? fallback : standIns.has(service) ? budgetFrom(standIns.get(service)) : settingOf(service).budget;
    const perService = (figure: (budget: Budget) => number): PerService => ({
      own: new Map([...services, ...standIns.keys()].map((service) => [service, figure(of(service))])),
      otherwise: figure(fallback),
    });
    return {
      services,
      settingOf,
      of,
      sharedBy(names) {
        const budgets = names.map((name) => of(name));
        return new Set(budgets.map((budget) => JSON.stringify(budget))).size > 1 ? null : (budgets[0] ?? fallback);
      },
      totalsMs: perService((budget) => budget.totalMs),
      allowancesMs: recordOf(STAGES, (stage) => perService((budget) => allowanceMs(budget, stage))),
      filledWith,
    };
  };
  return filledWith(new Map());
}

/** Null goes back to the configuration file's. */
export async function editBudget(
  parts: ApiParts,
  service: string,
  setting: BudgetSetting | null,
): Promise<ServiceBudget> {
  await savePreference(parts.db, TOPIC, service, setting);
  return (await loadBudgets(parts)).settingOf(service);
}

/** A service's budget, unless a preset is asked for. */
export const budgetOfService = async (
  parts: ApiParts,
  service: string | undefined,
  preset?: BudgetChoice,
): Promise<Budget> => (await loadBudgets(parts, preset)).of(service);

/** The budget that the matching turns' services share, or the default one if theirs differ. */
export async function budgetOfTurns(
  parts: ApiParts,
  filter: TurnFilter,
  preset?: BudgetChoice,
): Promise<{ budget: Budget; budgetsDiffer: boolean; totalsMs: PerService }> {
  const budgets = await loadBudgets(parts, preset);
  const named = servicesIn(filter);
  // Finding the services can mean a pass over the turns, so it is spared where they cannot matter.
  const isKnown = named.length === 1 || budgets.services.length === 0 || preset !== undefined;
  const shared = budgets.sharedBy(isKnown ? named : (await extentOf(parts.db, filter)).services);
  return { budget: shared ?? budgetFrom(preset), budgetsDiffer: shared === null, totalsMs: budgets.totalsMs };
}
