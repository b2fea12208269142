import type { QUALITY_ROUTES } from "../lib/api/quality-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const qualityHandlers: (parts: ApiParts) => HandlersOf<typeof QUALITY_ROUTES> = () => ({});
