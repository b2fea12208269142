import type { Route } from "./route";

export const DATA_ROUTES = {} as const satisfies Record<string, Route>;
