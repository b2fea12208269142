import { z } from "zod";
import { turnSchema } from "../turn";
import { cursorParameter, filterQuery, TURN_ORDERS } from "./filter";
import type { Route } from "./route";

export const LIST_ROUTES = {
  turns: {
    method: "GET",
    path: "/api/v1/turns",
    summary: "Turns, a page at a time.",
    input: filterQuery.safeExtend({
      sort: z
        .enum(TURN_ORDERS)
        .default("oldest")
        .describe("slowest goes by latency; turns with no answer follow, by how long the user waited."),
      limit: z.coerce.number().int().min(1).max(1000).default(100),
      cursor: cursorParameter.optional(),
    }),
    reply: z.object({ turns: z.array(turnSchema), nextCursor: z.string().nullable() }),
  },
} as const satisfies Record<string, Route>;
