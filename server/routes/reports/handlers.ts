import { countByService } from "../../../db/queries/changes/sampling";
import { extentOf } from "../../../db/turns/extent";
import { timeOf } from "../../../lib/alerts/wording";
import { filterFrom } from "../../../lib/api/filter";
import type { REPORT_ROUTES } from "../../../lib/api/report-routes";
import { DAY_MS } from "../../../lib/base/duration";
import type { Report, ReportedSlo, ServiceReport } from "../../../lib/reports/report";
import { ApiError } from "../../http/errors";
import { msOf } from "../../http/parameters";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { loadBudgets } from "../budget/budgets";
import { describeBuilderLag } from "../overview/builder-lag";
import { reportOn } from "../slo/reports";
import { loadSlos } from "../slo/slos";
import { reportOnService } from "./service-report";

const DEFAULT_LENGTH_MS = 7 * DAY_MS;
/** Each takes a dozen queries. */
const MOST_SERVICES = 50;

/** The SLOs that can share turns with the filter, as they stood at a moment. */
async function loadStandings(
  { db, settings }: ApiParts,
  filter: Report["filter"],
  atMs: number,
): Promise<ReportedSlo[]> {
  const slos: ReportedSlo[] = [];
  for (const { name, indicator, objective, window, filter: own } of await loadSlos(db, settings)) {
    const overlaps = Object.entries(filter).every(
      ([dimension, values]) =>
        own[dimension] === undefined || [own[dimension]].flat().some((one) => values.includes(one)),
    );
    const slo = { name, indicator, objective, window, filter: own };
    if (overlaps) slos.push({ ...slo, standing: (await reportOn(db, slo, atMs)).standing });
  }
  return slos;
}

const isOnlyOn = (service: string, { filter }: ReportedSlo): boolean =>
  [filter.service].flat().every((name) => name === service);

function rankNews({ turns, figures, slos }: ServiceReport): number {
  if (turns === 0) return 2;
  const isWorse = Object.values(figures).some(({ verdict }) => verdict === "worse");
  return Number(isWorse || slos.some(({ standing }) => standing.isMet === false));
}

export const reportHandlers = (parts: ApiParts, { db } = parts): HandlersOf<typeof REPORT_ROUTES> => ({
  async report({ baselineFrom, timeZone, budget: preset, ...query }) {
    const toMs = msOf(query.to) ?? Date.now();
    const fromMs = msOf(query.from) ?? toMs - DEFAULT_LENGTH_MS;
    const baselineFromMs = msOf(baselineFrom) ?? fromMs - (toMs - fromMs);
    if (fromMs >= toMs) throw new ApiError("invalid_request", "from: must be before to, which is now by default");
    if (baselineFromMs >= fromMs) throw new ApiError("invalid_request", "baselineFrom: must be before from");
    const range = { from: timeOf(fromMs), to: timeOf(toMs) };
    const bothPeriods = { ...filterFrom(query), fromMs: baselineFromMs, toMs };
    const filter = Object.fromEntries(bothPeriods.dimensions ?? []);

    const busiest = [...(await countByService(db, bothPeriods))]
      .filter(([, turns]) => turns > 0)
      .sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0], "en"));
    const budgets = await loadBudgets(parts, preset);
    const slos = await loadStandings(parts, filter, Math.min(toMs, Date.now()));
    const services: ServiceReport[] = [];
    for (const [service] of busiest.slice(0, MOST_SERVICES)) {
      const hasBudget = preset !== undefined || budgets.services.includes(service);
      const scope = { query: { ...query, ...range, service }, baselineFromMs, budgets, hasBudget };
      services.push({ ...(await reportOnService(parts, scope)), slos: slos.filter((slo) => isOnlyOn(service, slo)) });
    }

    const { simulated } = await extentOf(db, bothPeriods);
    const builderLag = await describeBuilderLag(db);
    return {
      ...range,
      baselineFrom: timeOf(baselineFromMs),
      timeZone,
      filter,
      services: services.sort((a, b) => rankNews(b) - rankNews(a) || b.turns - a.turns),
      servicesLeftOut: busiest.length - services.length,
      slos: slos.filter((slo) => !services.some(({ service }) => isOnlyOn(service, slo))),
      notes: [...(simulated > 0 ? ["It includes simulated calls."] : []), ...(builderLag ? [builderLag] : [])],
    };
  },
});
