import { groupBy, isPresent, recordOf, sum } from "../collections";
import type { RequestUsage } from "../timeline";
import { PROVIDER_STAGES, type Usage } from "../turn";
import { MEASURES } from "../usage";

/** Adds up requests to one model. One that reports less stays apart, or the sum would pass for complete. */
export function totalUsage(requests: readonly RequestUsage[]): Usage[] {
  const kindOf = (request: RequestUsage): string =>
    JSON.stringify([request.stage, request.provider, request.model, MEASURES.map((name) => request[name] === null)]);
  const inOrder = PROVIDER_STAGES.flatMap((stage) => requests.filter((request) => request.stage === stage));
  return [...groupBy(inOrder, kindOf).values()].flatMap((alike) => {
    const [first] = alike;
    if (!first) return [];
    const amounts = recordOf(MEASURES, (name) =>
      first[name] === null ? null : sum(alike.map((request) => request[name]).filter(isPresent)),
    );
    return { stage: first.stage, provider: first.provider, model: first.model, requests: alike.length, ...amounts };
  });
}
