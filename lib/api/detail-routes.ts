import { z } from "zod";
import { budgetSchema } from "../figures/budget";
import { turnSchema } from "../turn";
import { waterfallSchema } from "../turns/waterfall";
import { budgetParameter, type Route } from "./route";

export const DETAIL_ROUTES = {
  turn: {
    method: "GET",
    path: "/api/v1/turns/:id",
    summary: "One turn with its waterfall.",
    input: z.object({ id: z.string(), budget: budgetParameter }),
    reply: z.object({
      turn: turnSchema,
      waterfall: waterfallSchema,
      budget: budgetSchema,
      previousId: z.string().nullable(),
      nextId: z.string().nullable(),
    }),
  },
} as const satisfies Record<string, Route>;
