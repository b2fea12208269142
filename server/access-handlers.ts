import type { ACCESS_ROUTES } from "../lib/api/access-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const accessHandlers = (_parts: ApiParts): HandlersOf<typeof ACCESS_ROUTES> => ({});
