import { PLATFORMS } from "../../platforms";
import { reportSpan } from "../../platforms/report-span";
import type { Message } from "../fields";
import type { DecodedRequest } from "../request";

/** A hosted platform's call, list of calls or webhook body. Null for anything else. */
export function readPlatformReports(value: Message): DecodedRequest | null {
  for (const platform of PLATFORMS) {
    const reports = platform.callsIn(value)?.map((call) => platform.translate(call));
    if (!reports) continue;
    const spans = reports.flatMap((report) => (report ? [reportSpan(platform, report)] : []));
    const notice = `left out what ${platform.label} sent that is no report of a finished voice call.`;
    return { spans, rejected: [], ...(spans.length < Math.max(reports.length, 1) && { notice }) };
  }
  return null;
}
