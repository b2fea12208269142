// A model does not know the time, so it may give a length, and is told the times that were used.
import { z } from "zod";
import { extentOf } from "../../db/turns/extent";
import { timeOf } from "../../lib/alerts/wording";
import { filterFrom, filterQuery } from "../../lib/api/filter";
import { durationBetween, durationMs } from "../../lib/base/duration";
import { checked } from "../http/api";
import { ApiError } from "../http/errors";
import type { Query } from "./reader";
import type { ToolContext } from "./tool";

const DEFAULT_LAST = "24h";

export const LAST = {
  last: durationBetween("1s", "3650d")
    .optional()
    .describe(`The range's length, such as 15m, 1h or 7d, up to now or to \`to\`. Default ${DEFAULT_LAST}.`),
};

interface ChosenRange {
  range: { from: string; to: string };
  /** No range was asked for and the default one had no turns, so it ends at the latest turn. */
  isMovedBack: boolean;
}

export async function rangeOf({ last, ...query }: Query, { parts }: ToolContext): Promise<ChosenRange> {
  const lengthMs = durationMs(checked(z.object(LAST), { last }).last ?? DEFAULT_LAST);
  const { fromMs, toMs, dimensions, conversationId } = filterFrom(checked(filterQuery, query));
  if (last !== undefined && fromMs !== undefined)
    throw new ApiError("invalid_request", "last: give either last or from, not both");
  if (fromMs !== undefined && fromMs === toMs)
    throw new ApiError(
      "invalid_request",
      "to: must be after from. A date is that day's start in UTC, so give the next day",
    );
  const nowMs = Date.now();
  if (toMs === undefined && fromMs !== undefined && fromMs > nowMs)
    throw new ApiError("invalid_request", `from: must not be after now, which is ${timeOf(nowMs)}`);

  const endingAt = (endMs: number): ChosenRange["range"] => ({
    from: timeOf(fromMs ?? endMs - lengthMs),
    to: timeOf(endMs),
  });
  const usual = { range: endingAt(toMs ?? nowMs), isMovedBack: false };
  if (last !== undefined || fromMs !== undefined || toMs !== undefined) return usual;

  const latestSince = async (sinceMs?: number): Promise<number | null> =>
    (await extentOf(parts.db, { dimensions, conversationId, fromMs: sinceMs, toMs: nowMs })).lastMs;
  if ((await latestSince(nowMs - lengthMs)) !== null) return usual;
  const lastMs = await latestSince();
  return lastMs === null ? usual : { range: endingAt(lastMs + 1), isMovedBack: true };
}
