import { timeOf } from "../../lib/alerts/wording";
import { filterQuery } from "../../lib/api/filter";
import { linkTo, type Tool } from "./tool";
import { refuseUnknownValues } from "./unknown-values";

export const now: Tool = {
  title: "What is wrong now",
  description:
    "What is wrong now? Findings from the last five minutes by service, the most severe first, with the alerts that " +
    "are not ok and the names of the services. Start here.",
  route: "now",
  // The route goes only by dimensions.
  without: Object.keys(filterQuery.shape),
  async answer(query, context) {
    const { read } = context;
    const { from, ...verdict } = await read("now", query);
    const range = { from, to: timeOf(Date.now()) };
    const filter = { ...query, ...range };
    await refuseUnknownValues(filter, context);
    const [{ turns, coverage }, { alerts }, { services, lastTurnAt, builderLag }] = await Promise.all([
      read("summary", filter),
      read("alerts", {}),
      read("status", {}),
    ]);
    const raised = alerts
      .filter(({ state, problem }) => state !== "ok" || problem !== null)
      .toSorted((a, b) => Number(b.state === "firing") - Number(a.state === "firing"));
    return {
      range,
      ...verdict,
      turns,
      coverage,
      alerts: raised.map(({ slo, state, severity, summary, cause, problem, incident }) => ({
        name: slo,
        state,
        severity,
        summary,
        cause,
        problem,
        openedAt: incident?.openedAt,
        link: incident ? new URL(context.dashboardUrl + incident.dashboardPath) : undefined,
      })),
      services,
      lastTurnAt,
      builderLag,
      link: linkTo(context, "/", filter),
      notes: [Object.keys(query).length > 0 && "The filter does not apply to alerts, services or lastTurnAt."],
    };
  },
};
