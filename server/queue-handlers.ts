import type { QUEUE_ROUTES } from "../lib/api/queue-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const queueHandlers = (_parts: ApiParts): HandlersOf<typeof QUEUE_ROUTES> => ({});
