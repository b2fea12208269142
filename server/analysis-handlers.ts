import type { ANALYSIS_ROUTES } from "../lib/api/analysis-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const analysisHandlers: (parts: ApiParts) => HandlersOf<typeof ANALYSIS_ROUTES> = () => ({});
