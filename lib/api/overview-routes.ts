import type { Route } from "./route";

export const OVERVIEW_ROUTES = {} as const satisfies Record<string, Route>;
