// The tools that are about many turns.
import { DateTime } from "luxon";
import { z } from "zod";
import type { Interval } from "../../lib/analysis/comparison";
import { comparisonCaveats } from "../../lib/analysis/comparison-wording";
import { metricOf } from "../../lib/analysis/metrics";
import { TIME_GROUPS } from "../../lib/api/change-routes";
import { filterQuery, LIST_CONDITION_NAMES, TURN_ORDERS } from "../../lib/api/filter";
import { ROUTES } from "../../lib/api/routes";
import { recordOf } from "../../lib/base/collections";
import { TEST_CALL_DIMENSION } from "../../lib/test-calls/marking";
import { STAGES } from "../../lib/turns/turn";
import { ApiError } from "../http/errors";
import { briefTurn, withoutNulls } from "./brief";
import type { Query } from "./reader";
import { latestMatchAt, rangeTool } from "./selection";
import { linkTo } from "./tool";
import { refuseUnknownValues } from "./unknown-values";

const MOST_CHANGES = 10;
const SAMPLED = "Only sampledShare of the turns were read, so counts and figures are estimates.";

const FILTER_HIDES =
  "A filter on a release, model or region holds it against itself, which hides what it caused. To judge it, leave " +
  "that filter out, or call compare with compareBy.";

const isNarrowed = (filter: Query): boolean =>
  Object.keys(filter).some(
    (name) => !["service", "environment", TEST_CALL_DIMENSION].includes(name) && !(name in filterQuery.shape),
  );

/** The API names an hour or a day by its start in UTC, which can be another date. */
const inLocalTime = (values: Record<string, string>, zone: string): Record<string, string> =>
  recordOf(Object.keys(values), (name) => {
    const value = values[name] ?? "";
    if (!TIME_GROUPS.includes(name)) return value;
    return DateTime.fromISO(value, { zone, locale: "en-US" }).toFormat(
      name === "day" ? "yyyy-MM-dd ccc" : "yyyy-MM-dd'T'HH:mmZZ",
    );
  });

const groupLimit = z.coerce.number().int().min(1).max(50).default(25);
const turnLimit = z.coerce.number().int().min(1).max(25).default(10);
const turnOrder = z
  .enum(TURN_ORDERS)
  .default("wait")
  .describe(
    "wait ranks turns that got no audio among the rest, and slowest goes by latency. A stage goes by its time.",
  );

export const summary = rangeTool({
  title: "Summary",
  description:
    "How fast were the agents, and how well did they take turns? Percentiles of latency (from the end of the user's " +
    "speech to the first audio) and of each stage, outcomes and barge-ins. Stage percentiles do not add up.",
  route: "summary",
  answer: ({ filter, summary }, context) => ({ ...summary, link: linkTo(context, "/", filter) }),
});

export const groups = rangeTool({
  title: "Groups",
  description:
    "Which region, model, version, hour or day is slow? The main figures for each value of one or two dimensions, " +
    "in order of time and then busiest first. It also shows which values exist: try by service.",
  route: "groups",
  own: { by: ROUTES.groups.input.shape.by.describe("One or two of: a dimension, hour, day."), limit: groupLimit },
  async answer({ query, filter }, context) {
    const limit = String(groupLimit.parse(query.limit));
    const { groups, isComplete } = await context.read("groups", { ...query, limit });
    const timeZone = String(query.timeZone ?? "UTC");
    return {
      timeZone,
      groups: groups.map(({ values, turns, coverage, latencyMs, stagesMs, turnTaking, overlaps }) => ({
        values: inLocalTime(values, timeZone),
        turns,
        coverage,
        latencyMs,
        stageP95Ms: withoutNulls(recordOf(STAGES, (stage) => stagesMs[stage].p95)),
        accuracy: turnTaking.accuracy,
        bargeInRate: overlaps.bargeInRate,
      })),
      isComplete,
      link: linkTo(context, "/", filter),
      notes: [!isComplete && `Groups after the first ${limit} are left out. Raise limit, or narrow the filter.`],
    };
  },
});

export const changes = rangeTool({
  title: "Changes",
  description:
    "What got slower, faster or began to fail, when, and why? Each change has its stage, its likely causes, and its " +
    "figures against the usual ones. The largest comes first, and `to` is null while it lasts.",
  route: "changes",
  async answer({ filter }, context) {
    const { changes, sampledShare } = await context.read("changes", filter);
    return {
      changes: changes.slice(0, MOST_CHANGES),
      sampledShare,
      link: linkTo(context, "/why/", filter),
      notes: [
        changes.length === 0 &&
          "No change was detected. Trouble that began earlier is no change: try a longer range, and see summary.",
        isNarrowed(filter) && FILTER_HIDES,
        changes.length > MOST_CHANGES && `${changes.length - MOST_CHANGES} smaller changes are left out.`,
        sampledShare < 1 && SAMPLED,
      ],
    };
  },
});

export const slowestTurns = rangeTool({
  title: "Slowest turns",
  description:
    "Which turns kept callers waiting longest? Each has its stages, and the ids that `turn` and `call` take.",
  route: "turns",
  // The reply counts its turns with the summary, which cannot apply the conditions that only lists have.
  without: ["cursor", "budget", ...LIST_CONDITION_NAMES],
  own: { sort: turnOrder, limit: turnLimit },
  async answer({ query, filter, summary }, context) {
    const sort = turnOrder.parse(query.sort);
    const { turns } = await context.read("turns", { ...filter, sort, limit: String(turnLimit.parse(query.limit)) });
    return {
      slowest: turns.map((turn) => ({
        ...briefTurn(turn),
        conversationId: turn.conversationId,
        service: turn.dimensions.service,
        link: linkTo(context, "/turn/", { id: turn.id }),
      })),
      link: linkTo(context, "/turns/", { ...filter, _sort: sort }),
      notes: [summary.turns > turns.length && `These are ${turns.length} of ${summary.turns} matching turns.`],
    };
  },
});

/** Digits past these would only fill a model's context. */
const rounded = (figure: number | null): number | null => (figure === null ? null : Number(figure.toPrecision(6)));
const roundedInterval = ({ value, low, high }: Interval): Interval => ({
  value: rounded(value),
  low: rounded(low),
  high: rounded(high),
});

export const compare = rangeTool({
  title: "Compare",
  description:
    "Is this release, model or period really better? Compares two values of a dimension, or else the range with an " +
    "earlier period. A difference is the candidate minus the baseline, with a verdict and a confidence interval of about 99.85%.",
  route: "comparison",
  // The dashboard could not show a baseline of another length.
  without: ["baselineTo"],
  async answer({ query, filter }, context) {
    const { compareBy, baselineValue, candidateValue, baselineFrom } = query;
    const name = compareBy?.toString();
    if (name === undefined && (baselineValue ?? candidateValue) !== undefined)
      throw new ApiError("invalid_request", "compareBy: name the dimension that the values are of");
    if (name !== undefined && baselineFrom !== undefined)
      throw new ApiError("invalid_request", "baselineFrom: give it or compareBy, not both");

    const comparison = await context.read("comparison", query);
    const { baseline, candidate, rows, currency, sampledShare } = comparison;
    const isEmpty = baseline.turns === 0 || candidate.turns === 0;
    const describe = async (group: typeof baseline, value: typeof baselineValue): Promise<object> => {
      const side = {
        ...filter,
        from: group.from ?? undefined,
        to: group.to ?? undefined,
        ...(name && { [name]: value }),
      };
      if (group.turns > 0) return { value, ...group, coverage: (await context.read("summary", side)).coverage };
      await refuseUnknownValues(side, context);
      return { value, ...group, latestMatchAt: await latestMatchAt(side, context) };
    };
    return {
      baseline: await describe(baseline, baselineValue),
      candidate: await describe(candidate, candidateValue),
      rows: (isEmpty ? [] : rows)
        .filter(({ baseline, candidate }) => baseline.value !== null || candidate.value !== null)
        .map(({ metric, baseline, candidate, difference, verdict }) => ({
          metric,
          unit: metricOf(metric).unit === "money" ? currency : metricOf(metric).unit,
          baseline: rounded(baseline.value),
          candidate: rounded(candidate.value),
          isPartlyUnpriced: baseline.isAtLeast || candidate.isAtLeast || undefined,
          difference: roundedInterval(difference),
          verdict,
        })),
      sampledShare,
      link: linkTo(context, "/compare/", {
        ...filter,
        _by: name ?? "_periods",
        _baseline: baselineValue,
        _candidate: candidateValue,
        _baselineFrom: baselineFrom,
      }),
      notes: [
        isEmpty && "One side has no turns, so nothing can be compared. Choose a range that reaches its latestMatchAt.",
        name === undefined && isNarrowed(filter) && FILTER_HIDES,
        ...comparisonCaveats(comparison),
        sampledShare < 1 && SAMPLED,
      ],
    };
  },
});
