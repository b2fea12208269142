import type { DETAIL_ROUTES } from "../lib/api/detail-routes";
import { spansOfTraces } from "../db/spans";
import { parseTurnId } from "../lib/turn";
import { deriveTurns } from "../lib/turns/derive";
import { waterfallOf } from "../lib/turns/waterfall";
import { budgetOfService } from "./budgets";
import { ApiError } from "./errors";
import type { ApiParts, HandlersOf } from "./parts";

export const detailHandlers: (parts: ApiParts) => HandlersOf<typeof DETAIL_ROUTES> = (parts) => ({
  async turn({ id, budget }) {
    const { db, settings } = parts;
    const traceId = parseTurnId(id)?.traceId;
    const ofTrace = traceId ? deriveTurns(await spansOfTraces(db, [traceId]), settings) : [];
    const found = ofTrace.find(({ turn }) => turn.id === id);
    if (!found) throw new ApiError("not_found", "There is no turn with this id.");
    const ofCall = ofTrace.filter(({ turn }) => turn.conversationId === found.turn.conversationId);
    const idAt = (offset: number): string | null => ofCall[ofCall.indexOf(found) + offset]?.turn.id ?? null;
    return {
      turn: found.turn,
      waterfall: waterfallOf(found, settings.thresholds),
      budget: await budgetOfService(parts, found.turn.dimensions.service, budget),
      previousId: idAt(-1),
      nextId: idAt(1),
    };
  },
});
