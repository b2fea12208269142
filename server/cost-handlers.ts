import type { COST_ROUTES } from "../lib/api/cost-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const costHandlers: (parts: ApiParts) => HandlersOf<typeof COST_ROUTES> = () => ({});
