import type { SLO_ROUTES } from "../lib/api/slo-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const sloHandlers = (_parts: ApiParts): HandlersOf<typeof SLO_ROUTES> => ({});
