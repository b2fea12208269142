import type { SOURCE_ROUTES } from "../lib/api/source-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const sourceHandlers: (parts: ApiParts) => HandlersOf<typeof SOURCE_ROUTES> = () => ({});
