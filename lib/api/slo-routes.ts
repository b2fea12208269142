import type { Route } from "./route";

export const SLO_ROUTES = {} as const satisfies Record<string, Route>;
