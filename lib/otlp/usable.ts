import { DAY_MS } from "../base/duration";
import { LIMITS, LONG_TRACE, pastTraceLimit } from "../limits";
import type { Span } from "../spans/span";
import type { DecodedRequest } from "./request";

const tooFarAhead = ({ spanId, startUs, endUs }: Span): string =>
  `span ${spanId}: its time, ${new Date(Math.max(startUs, endUs) / 1000).toISOString()}, is over a year ahead. Check the sender's clock.`;

/** Rejects the spans that are well formed but past a limit. The server and the commands that read files both do. */
export function usableIn(request: DecodedRequest, nowMs: number): DecodedRequest {
  const latestUs = (nowMs + LIMITS.daysAhead * DAY_MS) * 1000;
  const rejected = [...request.rejected];
  const timely = request.spans.filter((span) => {
    const isAhead = span.startUs > latestUs || span.endUs > latestUs;
    if (isAhead) rejected.push(tooFarAhead(span));
    return !isAhead;
  });
  const surplus = pastTraceLimit(timely);
  for (const { traceId } of surplus) rejected.push(`trace ${traceId}: ${LONG_TRACE}`);
  return { ...request, spans: surplus.size > 0 ? timely.filter((span) => !surplus.has(span)) : timely, rejected };
}
