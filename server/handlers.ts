import type { Connections } from "../db/connections";
import { problemsSince } from "../db/problems";
import { spanNames, spansOfTraces } from "../db/spans";
import { breakdownOf, latencySeries, summaryOf } from "../db/turn-figures";
import { commonWarnings, cursorAt, extentOf, listTurns, servicesOf } from "../db/turn-lists";
import { filterFrom, formatCursor } from "../lib/api/filter";
import type { InputOf, ReplyOf, RouteName } from "../lib/api/routes";
import { bucketWidthMs, withEmptyBuckets } from "../lib/figures/series";
import { tally, type Problem } from "../lib/problems";
import { budgetOf, type Settings } from "../lib/settings";
import { parseTurnId } from "../lib/turn";
import { deriveTurns } from "../lib/turns/derive";
import { waterfallOf } from "../lib/turns/waterfall";
import { ApiError } from "./errors";

export interface ApiParts {
  db: Connections;
  settings: Settings;
  takesSimulated: () => boolean;
  unsavedProblems: () => Problem[];
  /** Absent when the builder runs in another process. */
  rebuildPage: ((cursor: string | null) => Promise<ReplyOf<"rebuild">>) | undefined;
}

type Handlers = { [Name in RouteName]: (input: InputOf<Name>) => Promise<ReplyOf<Name>> };

const DAY_MS = 86_400_000;
/** A turn with no answer yet is taken to be still going on for this long. */
const OPEN_TURN_MS = 120_000;

export const createHandlers = ({ db, settings, rebuildPage, takesSimulated, unsavedProblems }: ApiParts): Handlers => ({
  async turns({ sort, limit, cursor, ...query }) {
    if (cursor && cursor.order !== sort)
      throw new ApiError("invalid_request", `cursor: this one is for sort=${cursor.order}`);
    const turns = await listTurns(db, filterFrom(query), sort, limit + 1, cursor);
    const last = turns.length > limit ? turns[limit - 1] : undefined;
    return { turns: turns.slice(0, limit), nextCursor: last ? formatCursor(cursorAt(last, sort)) : null };
  },

  async turn({ id, budget }) {
    const traceId = parseTurnId(id)?.traceId;
    const ofTrace = traceId ? deriveTurns(await spansOfTraces(db, [traceId]), settings) : [];
    const found = ofTrace.find(({ turn }) => turn.id === id);
    if (!found) throw new ApiError("not_found", "There is no turn with this id.");
    const ofCall = ofTrace.filter(({ turn }) => turn.conversationId === found.turn.conversationId);
    const idAt = (offset: number): string | null => ofCall[ofCall.indexOf(found) + offset]?.turn.id ?? null;
    return {
      turn: found.turn,
      waterfall: waterfallOf(found, settings.thresholds),
      budget: budgetOf(settings, found.turn.dimensions.service, budget),
      previousId: idAt(-1),
      nextId: idAt(1),
    };
  },

  summary: (query) => summaryOf(db, filterFrom(query)),

  async breakdown({ budget: preset, ...query }) {
    const filter = filterFrom(query);
    const services = await servicesOf(db, filter);
    const budgetsDiffer =
      new Set(services.map((service) => JSON.stringify(budgetOf(settings, service, preset)))).size > 1;
    const budget = budgetOf(settings, budgetsDiffer ? undefined : services[0], preset);
    return { ...(await breakdownOf(db, filter, budget)), budgetsDiffer };
  },

  async series(query) {
    const filter = filterFrom(query);
    const { firstMs, lastMs } = await extentOf(db, filter);
    if (firstMs === null || lastMs === null) return { bucketMs: bucketWidthMs(0), points: [] };
    // The series starts with the data, but runs to the range's end, so that a service gone quiet shows as a gap.
    const rangeEndMs = filter.toMs !== undefined ? filter.toMs - 1 : filter.fromMs !== undefined ? Infinity : lastMs;
    const endMs = Math.max(lastMs, Math.min(rangeEndMs, Date.now()));
    const bucketMs = bucketWidthMs(endMs - firstMs);
    return { bucketMs, points: withEmptyBuckets(await latencySeries(db, filter, bucketMs), firstMs, endMs, bucketMs) };
  },

  warnings: async (query) => ({ warnings: await commonWarnings(db, filterFrom(query), Date.now() - OPEN_TURN_MS) }),

  async status() {
    const { lastMs, simulated } = await extentOf(db, {});
    return {
      lastTurnAt: lastMs === null ? null : new Date(lastMs).toISOString(),
      simulated: simulated > 0,
      takesSimulated: takesSimulated(),
      services: (await servicesOf(db, {})).filter((service) => service !== ""),
      spansWithoutTurns: lastMs === null ? await spanNames(db) : [],
      problems: tally([...(await problemsSince(db, Date.now() - DAY_MS)), ...unsavedProblems()]),
    };
  },

  async rebuild({ cursor }) {
    if (!rebuildPage)
      throw new ApiError("no_builder", "This process does not have the builder role. Ask the one that does.");
    return rebuildPage(cursor ?? null);
  },
});
