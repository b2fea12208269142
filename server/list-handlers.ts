import type { LIST_ROUTES } from "../lib/api/list-routes";
import { cursorAt, listTurns } from "../db/turn-lists";
import { filterFrom, formatCursor } from "../lib/api/filter";
import { ApiError } from "./errors";
import type { ApiParts, HandlersOf } from "./parts";

export const listHandlers: (parts: ApiParts) => HandlersOf<typeof LIST_ROUTES> = ({ db }) => ({
  async turns({ sort, limit, cursor, ...query }) {
    if (cursor && cursor.order !== sort)
      throw new ApiError("invalid_request", `cursor: this one is for sort=${cursor.order}`);
    const turns = await listTurns(db, filterFrom(query), sort, limit + 1, cursor);
    const last = turns.length > limit ? turns[limit - 1] : undefined;
    return { turns: turns.slice(0, limit), nextCursor: last ? formatCursor(cursorAt(last, sort)) : null };
  },
});
