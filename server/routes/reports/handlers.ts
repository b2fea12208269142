import type { Connections } from "../../../db/clickhouse/connections";
import { countByService } from "../../../db/queries/changes/sampling";
import { summariesBy } from "../../../db/queries/overview/groups";
import { extentOf, isStoredValue } from "../../../db/turns/extent";
import { timeOf } from "../../../lib/alerts/wording";
import { filterFrom, type TurnFilter } from "../../../lib/api/filter";
import type { REPORT_ROUTES } from "../../../lib/api/report-routes";
import { DAY_MS } from "../../../lib/base/duration";
import { readFigures } from "../../../lib/reports/figures";
import { DOWN_SHARE, urgencyOf } from "../../../lib/reports/headline";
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
const MOST_SERVICES = { busiest: 50, troubled: 20 };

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

/** The busiest, and of the others those that went quiet, are down, or missed an SLO. */
async function chooseServices(
  db: Connections,
  busiest: string[],
  period: TurnFilter,
  slos: ReportedSlo[],
): Promise<string[]> {
  if (busiest.length <= MOST_SERVICES.busiest) return busiest;
  const groups = await summariesBy(db, period, { by: ["service"], timeZone: "UTC", limit: busiest.length });
  const summaries = new Map(groups.map((group) => [group.values.service, group]));
  const troubled = busiest.slice(MOST_SERVICES.busiest).filter((service) => {
    const summary = summaries.get(service);
    if (!summary || (readFigures(summary).noAudio ?? 0) >= DOWN_SHARE) return true;
    return slos.some((slo) => slo.standing.isMet === false && isOnlyOn(service, slo));
  });
  return [...busiest.slice(0, MOST_SERVICES.busiest), ...troubled.slice(0, MOST_SERVICES.troubled)];
}

/** A mistyped value would look like a quiet service. */
async function hasUnknownValue(db: Connections, filter: Report["filter"]): Promise<boolean> {
  for (const [name, values] of Object.entries(filter))
    for (const value of values) if (!(await isStoredValue(db, name, value))) return true;
  return false;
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
      .sort((a, b) => b[1] - a[1] || a[0].localeCompare(b[0], "en"))
      .map(([service]) => service);
    const budgets = await loadBudgets(parts, preset);
    const slos = await loadStandings(parts, filter, Math.min(toMs, Date.now()));
    const services: ServiceReport[] = [];
    for (const service of await chooseServices(db, busiest, { ...bothPeriods, fromMs }, slos)) {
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
      services: services.sort((a, b) => urgencyOf(b) - urgencyOf(a) || b.turns - a.turns),
      servicesLeftOut: busiest.length - services.length,
      slos: slos.filter((slo) => !services.some(({ service }) => isOnlyOn(service, slo))),
      notes: [
        ...((await hasUnknownValue(db, filter))
          ? ["The filter has a value that no stored turn has. Check its spelling."]
          : []),
        ...(simulated > 0 ? ["It includes simulated calls."] : []),
        ...(builderLag ? [builderLag] : []),
      ],
    };
  },
});
