import type { DATA_ROUTES } from "../lib/api/data-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const dataHandlers = (_parts: ApiParts): HandlersOf<typeof DATA_ROUTES> => ({});
