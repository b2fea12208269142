import type { Route } from "./route";

export const CHANNEL_ROUTES = {} as const satisfies Record<string, Route>;
