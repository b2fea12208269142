// Links are made only on the way out: erasure finds a call's id in a stored report, but not inside an address.
import { dashboardPath } from "../alerts/wording";
import type { Report } from "./report";

export const callUrl = (baseUrl: string, id: string): string => baseUrl + dashboardPath("/conversation/", {}, { id });

export function overviewUrl(baseUrl: string, { from, to, filter, timeZone }: Report): string {
  const turns = { fromMs: Date.parse(from), toMs: Date.parse(to), dimensions: Object.entries(filter) };
  return baseUrl + dashboardPath("/", turns, { timeZone });
}

/** The report as `--json` prints it and a webhook gets it. */
export const withLinks = (report: Report, baseUrl: string): object => ({
  ...report,
  dashboardUrl: overviewUrl(baseUrl, report),
  services: report.services.map((service) => ({
    ...service,
    worstCalls: service.worstCalls.map((call) => ({ ...call, url: callUrl(baseUrl, call.conversationId) })),
  })),
});
