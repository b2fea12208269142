import { tracesOfConversation } from "../../../db/queries/detail/conversation-traces";
import { spansThatGiveTurns } from "../../../db/spans/spans";
import { NO_SUCH, type DETAIL_ROUTES, type TurnInCall } from "../../../lib/api/detail-routes";
import { greatest } from "../../../lib/base/collections";
import type { Budget } from "../../../lib/budget/budget";
import { callsIn, type TracedCall } from "../../../lib/detail/calls";
import { recordingsOf, waveformsOf } from "../../../lib/detail/recording";
import { spansByTurn } from "../../../lib/detail/span-owners";
import { transcriptOf } from "../../../lib/detail/transcript";
import { describeSpans } from "../../../lib/detail/turn-spans";
import { encodeJsonPieces } from "../../../lib/otlp/encode";
import type { Span } from "../../../lib/spans/span";
import type { DerivedTurn } from "../../../lib/turns/derive";
import { parseTurnId } from "../../../lib/turns/turn";
import { waterfallOf } from "../../../lib/turns/waterfall";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { budgetOfService } from "../budget/budgets";

/** A sender may give all its calls one id, so no more traces than this are held at once. */
const TRACES_AT_ONCE = 50;
const MOST_EXPORTED_TRACES = 10_000;

const inOrder = (calls: readonly TracedCall[]): DerivedTurn[] =>
  calls.flatMap((call) => call.turns).sort((a, b) => a.timeline.start - b.timeline.start);

async function callsOfTraces({ db, settings }: ApiParts, traceIds: readonly string[]): Promise<TracedCall[]> {
  return traceIds.length > 0 ? callsIn(await spansThatGiveTurns(db, traceIds), settings) : [];
}

const only = (conversationId: string, calls: TracedCall[]): TracedCall[] =>
  calls.filter((call) => call.conversationId === conversationId).sort((a, b) => a.startMs - b.startMs);

async function* spansToExport(parts: ApiParts, conversationId: string, traceIds: string[]): AsyncIterable<Span[]> {
  for (let done = 0; done < traceIds.length; done += TRACES_AT_ONCE) {
    const calls = await callsOfTraces(parts, traceIds.slice(done, done + TRACES_AT_ONCE));
    yield only(conversationId, calls).flatMap((call) => call.tree.spans);
  }
}

export const detailHandlers = (parts: ApiParts): HandlersOf<typeof DETAIL_ROUTES> => ({
  async turn({ id, budget }) {
    const { db, settings } = parts;
    const traceId = parseTurnId(id)?.traceId;
    const ofTrace = await callsOfTraces(parts, traceId ? [traceId] : []);
    const call = ofTrace.find(({ turns }) => turns.some(({ turn }) => turn.id === id));
    const found = call?.turns.find(({ turn }) => turn.id === id);
    if (!call || !found) throw new ApiError("not_found", NO_SUCH.turn);

    const { turn } = found;
    const atMs = Date.parse(turn.at);
    const { traceIds } = await tracesOfConversation(db, turn.conversationId, atMs, TRACES_AT_ONCE);
    const otherIds = traceIds.filter((other) => other !== traceId);
    const calls = only(turn.conversationId, [...ofTrace, ...(await callsOfTraces(parts, otherIds))]);
    const turns = inOrder(calls);
    const idAt = (offset: number): string | null => turns[turns.indexOf(found) + offset]?.turn.id ?? null;
    const owned = spansByTurn(call).get(id) ?? [];
    return {
      turn,
      waterfall: waterfallOf(found, settings.thresholds),
      budget: await budgetOfService(parts, turn.dimensions.service, budget),
      transcript: transcriptOf(owned),
      recording: recordingsOf(calls, settings).get(id) ?? null,
      spans: describeSpans(owned, atMs, turn.dimensions.service),
      previousId: idAt(-1),
      nextId: idAt(1),
    };
  },

  async conversation({ conversationId, budget: preset }) {
    const { db, settings } = parts;
    const { traceIds, total } = await tracesOfConversation(db, conversationId, Date.now(), TRACES_AT_ONCE);
    const calls = only(conversationId, await callsOfTraces(parts, traceIds));
    const [first] = calls;
    if (!first) throw new ApiError("not_found", NO_SUCH.conversation);

    const owned = new Map(calls.flatMap((call) => [...spansByTurn(call)]));
    const recordings = recordingsOf(calls, settings);
    const budgets = new Map<string | undefined, Budget>();
    const turns: TurnInCall[] = [];
    for (const derived of inOrder(calls)) {
      const { turn } = derived;
      const { service } = turn.dimensions;
      const budget = budgets.get(service) ?? (await budgetOfService(parts, service, preset));
      budgets.set(service, budget);
      turns.push({
        turn,
        waterfall: waterfallOf(derived, settings.thresholds),
        budget,
        transcript: transcriptOf(owned.get(turn.id) ?? []),
        recording: recordings.get(turn.id) ?? null,
      });
    }
    const endMs = calls.at(-1)?.endMs === null ? null : greatest(calls.map((call) => call.endMs));
    return {
      conversationId,
      startedAt: new Date(first.startMs).toISOString(),
      endedAt: endMs === null ? null : new Date(endMs).toISOString(),
      traces: total,
      tracesLeftOut: total - traceIds.length,
      turns,
      waveforms: waveformsOf(calls),
    };
  },

  async conversationExport({ conversationId }) {
    const { traceIds, total } = await tracesOfConversation(parts.db, conversationId, 0, MOST_EXPORTED_TRACES);
    if (total === 0) throw new ApiError("not_found", NO_SUCH.conversation);
    if (total > traceIds.length)
      throw new ApiError("invalid_request", `${total} traces share this id. Give each call an id of its own.`);
    return {
      fileName: `conversation-${conversationId}.otlp.json`,
      content: encodeJsonPieces(spansToExport(parts, conversationId, traceIds)),
    };
  },
});
