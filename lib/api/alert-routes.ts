import type { Route } from "./route";

export const ALERT_ROUTES = {} as const satisfies Record<string, Route>;
