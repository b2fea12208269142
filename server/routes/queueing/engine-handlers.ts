import { newestEngines } from "../../../db/engines/samples";
import type { ENGINE_ROUTES } from "../../../lib/api/engine-routes";
import type { ApiParts, HandlersOf } from "../../http/parts";

export const engineHandlers = ({ db, settings }: ApiParts): HandlersOf<typeof ENGINE_ROUTES> => ({
  engines: async () => ({ engines: await newestEngines(db, settings, Date.now()) }),
});
