import type { Route } from "./route";

export const ENGINE_ROUTES = {} as const satisfies Record<string, Route>;
