import type { Route } from "./route";

export const ANALYSIS_ROUTES = {} as const satisfies Record<string, Route>;
