import type { OVERVIEW_ROUTES } from "../lib/api/overview-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const overviewHandlers: (parts: ApiParts) => HandlersOf<typeof OVERVIEW_ROUTES> = () => ({});
