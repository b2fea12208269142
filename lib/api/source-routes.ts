import type { Route } from "./route";

export const SOURCE_ROUTES = {} as const satisfies Record<string, Route>;
