import type { ALERT_ROUTES } from "../lib/api/alert-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const alertHandlers = (_parts: ApiParts): HandlersOf<typeof ALERT_ROUTES> => ({});
