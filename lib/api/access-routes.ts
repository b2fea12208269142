import type { Route } from "./route";

export const ACCESS_ROUTES = {} as const satisfies Record<string, Route>;
