import type { Route } from "./route";

export const QUALITY_ROUTES = {} as const satisfies Record<string, Route>;
