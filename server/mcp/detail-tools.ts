// The tools that are about one turn or one call.
import { z } from "zod";
import type { TurnInCall } from "../../lib/api/detail-routes";
import { countCoverage } from "../../lib/overview/coverage";
import { summarise } from "../../lib/overview/summary";
import { checked } from "../http/api";
import { ApiError } from "../http/errors";
import { briefTurn, withoutNulls } from "./brief";
import { linkTo, type Tool } from "./tool";

const TURNS_PER_PAGE = 25;
const SLOWEST_IN_CALL = 3;

const paging = z.object({
  offset: z.coerce.number().int().min(0).default(0).describe("How many of the call's turns to skip."),
});

const spoken = ({ transcript: { user, agent } }: TurnInCall): object | undefined =>
  user === null && agent === null ? undefined : { user, agent };

export const turn: Tool = {
  title: "One turn",
  description:
    "Where did this turn's time go? Its stages against the budget, its requests, errors and warnings, and its " +
    "transcript if stored. Takes a turn's id from slowest_turns, call or changes.",
  route: "turn",
  async answer(query, context) {
    const found = await context.read("turn", query);
    const { turn, waterfall, budget, spans, previousId, nextId } = found;
    const { conversationId, latencyBasis, ownMs, overlaps, dimensions, warnings } = turn;
    return {
      turn: { ...briefTurn(turn), conversationId, latencyBasis, ownMs, overlaps, dimensions, warnings },
      coverage: countCoverage([turn]),
      budget,
      requests: waterfall.requests.map(({ from, until, end, split, decided, ...request }) =>
        withoutNulls({ ...request, startMs: from, firstOutputMs: request.abandoned ? null : until, endMs: end }),
      ),
      errors: spans
        .filter(({ failed }) => failed)
        .map(({ name, attributes }) => ({ span: name, type: attributes["error.type"] })),
      transcript: spoken(found),
      previousId,
      nextId,
      link: linkTo(context, "/turn/", query),
      notes: [
        "A request's times count from the turn's `at`: the end of the user's speech, or else the turn's start.",
        waterfall.isApproximate && "The requests' lengths are as reported, but their order is a guess.",
      ],
    };
  },
};

export const call: Tool = {
  title: "One call",
  description: `How did this call go? Its summary, its slowest turns, and its turns in order, ${TURNS_PER_PAGE} at a time.`,
  route: "conversation",
  without: ["budget"],
  own: paging.shape,
  async answer(query, context) {
    const { offset } = checked(paging, query);
    const { conversationId, startedAt, endedAt, tracesLeftOut, turns } = await context.read("conversation", query);
    if (offset > 0 && offset >= turns.length)
      throw new ApiError("invalid_request", `offset: use less than ${turns.length}, the call's number of turns`);
    const all = turns.map(({ turn }) => turn);
    const page = turns.slice(offset, offset + TURNS_PER_PAGE);
    const end = offset + page.length;
    return {
      conversationId,
      service: all[0]?.dimensions.service,
      startedAt,
      endedAt,
      endReason: all.at(-1)?.endReason,
      ...summarise(all),
      slowest: all
        .filter(({ waitMs }) => waitMs !== null)
        .toSorted((a, b) => (b.waitMs ?? 0) - (a.waitMs ?? 0))
        .slice(0, SLOWEST_IN_CALL)
        .map(briefTurn),
      inOrder: page.map((one) => ({ ...briefTurn(one.turn), transcript: spoken(one) })),
      nextOffset: end < turns.length ? end : null,
      link: linkTo(context, "/conversation/", { id: conversationId }),
      notes: [
        page.length < turns.length && `inOrder has turns ${offset + 1} to ${end} of ${turns.length}. Page with offset.`,
        tracesLeftOut > 0 && `${tracesLeftOut} earlier traces with this id are left out, also from the figures.`,
      ],
    };
  },
};
