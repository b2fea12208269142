// What the tools on a range have in common: they fix the range, check the filter, and say so if it selects nothing.
import { z } from "zod";
import { extentOf } from "../../db/turns/extent";
import { timeOf } from "../../lib/alerts/wording";
import { filterFrom, filterQuery } from "../../lib/api/filter";
import { ROUTES } from "../../lib/api/routes";
import { isIncomplete } from "../../lib/overview/coverage";
import type { Summary } from "../../lib/overview/summary";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { checked } from "../http/api";
import { refuseUnknownParameters } from "../http/unknown-names";
import { LAST, rangeOf } from "./range";
import type { Query } from "./reader";
import type { Answer, Tool, ToolContext } from "./tool";
import { refuseUnknownValues } from "./unknown-values";

export interface Selection {
  /** All the arguments, with a fixed range. */
  query: Query;
  /** Those of them that `summary` takes too. */
  filter: Query;
  summary: Summary;
}

interface RangeTool extends Omit<Tool, "answer"> {
  answer: (selection: Selection, context: ToolContext) => Answer | Promise<Answer>;
}

/** At any time. */
export async function latestMatchAt(filter: Query, { parts }: ToolContext): Promise<string | null> {
  const atAnyTime = filterFrom(checked(filterQuery, { ...filter, from: undefined, to: undefined }));
  const { lastMs } = await extentOf(parts.db, atAnyTime);
  return lastMs === null ? null : timeOf(lastMs);
}

async function explainNoTurns(filter: Query, context: ToolContext): Promise<Answer> {
  const latest = await latestMatchAt(filter, context);
  const tests = await context.read("summary", { ...filter, [TEST_CALL_DIMENSION]: "true" });
  return {
    latestMatchAt: latest,
    notes: [
      latest === null
        ? "No turn matches all of these filters, in this range or at any other time."
        : "No turn matches in this range. latestMatchAt is the latest one that does.",
      tests.turns > 0 && `${tests.turns} turns of test calls match. Give testCall: true for those.`,
    ],
  };
}

export function rangeTool({ answer, own, ...tool }: RangeTool): Tool {
  const input: z.ZodObject = ROUTES[tool.route].input;
  const isFilter = (name: string): boolean =>
    Object.hasOwn(filterQuery.shape, name) || !Object.hasOwn(input.shape, name);
  const filterIn = (query: Query): Query =>
    Object.fromEntries(Object.entries(query).filter(([name]) => isFilter(name)));

  return {
    ...tool,
    own: { ...LAST, ...own },
    async answer({ last, ...given }, context) {
      checked(z.object(own), given);
      checked(input, given);
      await refuseUnknownParameters(context.parts, input, given);
      const { range, isMovedBack } = await rangeOf({ ...filterIn(given), last }, context);
      const query = { ...given, ...range };
      const filter = filterIn(query);
      await refuseUnknownValues(filter, context);

      const summary = await context.read("summary", filter);
      const { turns, coverage } = summary;
      const { notes = [], ...fields } = await (turns === 0
        ? explainNoTurns(filter, context)
        : answer({ query, filter, summary }, context));
      return {
        range,
        turns,
        coverage,
        ...fields,
        notes: [
          isMovedBack && "There are no recent turns, so the range ends at the latest one. This is not the present.",
          isIncomplete(coverage) && "Many utterances are unmeasured, so the percentiles may miss the slowest.",
          ...notes,
        ],
      };
    },
  };
}
