import type { Route } from "./route";

export const COST_ROUTES = {} as const satisfies Record<string, Route>;
