import { z } from "zod";
import { engineStatusSchema } from "../engines/status";
import type { Route } from "./route";

export const ENGINE_ROUTES = {
  engines: {
    method: "GET",
    path: "/api/v1/engines",
    summary: "Each inference engine's latest metrics, which are null while it is down",
    input: z.object({}),
    reply: z.object({ engines: z.array(engineStatusSchema) }),
  },
} as const satisfies Record<string, Route>;
