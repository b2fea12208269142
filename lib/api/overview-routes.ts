import { heatmapSchema } from "../figures/heatmap";
import { filterQuery } from "./filter";
import type { Route } from "./route";

export const OVERVIEW_ROUTES = {
  heatmap: {
    method: "GET",
    path: "/api/v1/heatmap",
    summary: "How many turns fell in each band of latency, over time.",
    input: filterQuery,
    reply: heatmapSchema,
  },
} as const satisfies Record<string, Route>;
