import type { Route } from "./route";

export const QUEUE_ROUTES = {} as const satisfies Record<string, Route>;
