import { reportSchema } from "../reports/report";
import { filterQuery, timeParameter, timeZoneParameter } from "./filter";
import { budgetParameter, type Route } from "./route";

export const REPORT_ROUTES = {
  report: {
    method: "GET",
    path: "/api/v1/report",
    summary: "The report on a period, by service, against the period before. By default, on the last 7 days.",
    input: filterQuery.safeExtend({
      baselineFrom: timeParameter.optional().describe("Where the period before starts. By default it is as long."),
      timeZone: timeZoneParameter.describe("The zone in which the report is to be read."),
      budget: budgetParameter,
    }),
    reply: reportSchema,
  },
} as const satisfies Record<string, Route>;
