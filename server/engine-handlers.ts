import type { ENGINE_ROUTES } from "../lib/api/engine-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const engineHandlers = (_parts: ApiParts): HandlersOf<typeof ENGINE_ROUTES> => ({});
