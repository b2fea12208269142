import { newestEngines } from "../db/engine-samples";
import type { ENGINE_ROUTES } from "../lib/api/engine-routes";
import type { ApiParts, HandlersOf } from "./parts";

export const engineHandlers = ({ db, settings }: ApiParts): HandlersOf<typeof ENGINE_ROUTES> => ({
  engines: async () => ({ engines: await newestEngines(db, settings, Date.now()) }),
});
