import { MEASURES } from "../cost/usage";
import type { RequestUsage } from "./timeline";
import { PROVIDER_STAGES, type Usage } from "./turn";

/** Adds up requests to one model. One that reports less stays apart, or the sum would pass for complete. */
export function totalUsage(requests: readonly RequestUsage[]): Usage[] {
  const totals: Usage[] = [];
  for (const stage of PROVIDER_STAGES) {
    for (const request of requests) {
      if (request.stage !== stage) continue;
      const total = totals.find((other) => isAlike(other, request));
      if (!total)
        totals.push(Object.assign({ stage, provider: request.provider, model: request.model, requests: 1 }, request));
      else addTo(total, request);
    }
  }
  return totals;
}

const isAlike = (a: RequestUsage, b: RequestUsage): boolean =>
  a.stage === b.stage &&
  a.provider === b.provider &&
  a.model === b.model &&
  MEASURES.every((name) => (a[name] === null) === (b[name] === null));

function addTo(total: Usage, request: RequestUsage): void {
  total.requests++;
  for (const name of MEASURES) if (total[name] !== null) total[name] += request[name] ?? 0;
}
