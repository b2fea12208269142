import type { Joined } from "../../caller/test-call";
import { groupBy } from "../../lib/base/collections";
import { countOf } from "../../lib/base/wording";
import type { Turn } from "../../lib/turns/turn";

/** What is kept of a call once its audio is gone. */
export interface CallResult {
  turns: Turn[];
  failure?: string;
  /** Absent unless it was sent. */
  sent?: Joined["whyNot"] | "joined";
}

const SENT = {
  joined: "joined to the agent's own spans",
  no_spans: "not joined, since no spans of the agent's came with the callSid or streamSid as conversation id",
  misfit: "not joined, since the agent's spans do not line up with what was heard",
};

export function noticesOf(
  results: readonly CallResult[],
  { url, record }: { url?: string; record?: string },
): string[] {
  const notices: string[] = [];
  for (const [failure, { length }] of groupBy(results, (result) => result.failure))
    if (failure)
      notices.push(
        `${length} of ${countOf(results.length, "call")} failed, and each counts as a turn with no audio. ${failure}`,
      );
  for (const [sent, { length }] of groupBy(results, (result) => result.sent))
    if (sent) notices.push(`Sent ${countOf(length, "call")} to ${url}, ${SENT[sent]}.`);
  if (results.some(({ sent }) => sent))
    notices.push(`They show only with the filter testCall=true: ${url}/?testCall=true`);
  if (record !== undefined) notices.push(`The recordings are in ${record}, with the agent on the right.`);
  return notices;
}
