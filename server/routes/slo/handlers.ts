import pLimit from "p-limit";
import { saveSilence } from "../../../db/alerts/incidents";
import { sloCounts } from "../../../db/queries/slo/counts";
import { listBadTurns } from "../../../db/queries/slo/history";
import { alertKey } from "../../../lib/alerts/incident";
import type { SLO_ROUTES } from "../../../lib/api/slo-routes";
import type { DefinedSlo, Slo } from "../../../lib/slo/slo";
import { ApiError } from "../../http/errors";
import type { ApiParts, HandlersOf } from "../../http/parts";
import { refuseUnknownDimensions } from "../../http/unknown-names";
import { previewOf, proposalFor, reportOn, windowFilter } from "./reports";
import { loadSlos, removeSlo, storeSlo } from "./slos";

export async function sloNamed({ db, settings }: ApiParts, name: string): Promise<DefinedSlo> {
  const slo = (await loadSlos(db, settings)).find((each) => each.name === name);
  if (!slo) throw new ApiError("not_found", `No SLO is called "${name}". It may have been deleted.`);
  return slo;
}

async function storedSloNamed(parts: ApiParts, name: string): Promise<DefinedSlo> {
  const slo = await sloNamed(parts, name);
  if (slo.origin === "file")
    throw new ApiError("conflict", `"${name}" is in the configuration file. Change it there, and restart.`);
  return slo;
}

async function store(parts: ApiParts, slo: Slo): Promise<DefinedSlo> {
  const { db, settings } = parts;
  await refuseUnknownDimensions(parts, Object.keys(slo.filter));
  const known = settings.channels.map(({ name }) => name);
  const unknown = slo.channels.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const advice = known.length > 0 ? `use ${known.join(", ")}` : "add it to channels in the configuration file";
    throw new ApiError("invalid_request", `channels: there is no channel "${unknown}"; ${advice}`);
  }
  return storeSlo(db, slo);
}

const inTurn = pLimit(1);

const endSilence = ({ db }: ApiParts, slo: string): Promise<void> =>
  saveSilence(db, alertKey({ slo, kind: "slo" }), null);

export const sloHandlers = (parts: ApiParts, { db, settings } = parts): HandlersOf<typeof SLO_ROUTES> => ({
  slos: async () => ({ slos: await loadSlos(db, settings) }),

  createSlo: (_, slo) =>
    inTurn(async () => {
      if ((await loadSlos(db, settings)).some(({ name }) => name === slo.name))
        throw new ApiError("conflict", `name: there is already an SLO called "${slo.name}"; choose another`);
      if (settings.alerting.rules.some(({ name }) => name === slo.name))
        throw new ApiError("conflict", `name: there is already a rule called "${slo.name}"; choose another`);
      await endSilence(parts, slo.name);
      return store(parts, slo);
    }),

  async slo({ id }) {
    const slo = await sloNamed(parts, id);
    return { slo, ...(await reportOn(db, slo, Date.now())) };
  },

  editSlo: ({ id }, { name = id, indicator, objective, window, filter, channels, goal, revision }) =>
    inTurn(async () => {
      const stored = await storedSloNamed(parts, id);
      if ((revision ?? stored.revision) !== stored.revision)
        throw new ApiError("conflict", `"${id}" has been changed since you opened it. Open it again to see how.`);
      if (name !== id)
        throw new ApiError("invalid_request", "name: an SLO keeps its name; create one with the new name instead");
      return store(parts, { name, indicator, objective, window, filter, channels, goal });
    }),

  deleteSlo: ({ id }) =>
    inTurn(async () => {
      const slo = await storedSloNamed(parts, id);
      await removeSlo(db, id);
      await endSilence(parts, id);
      return slo;
    }),

  async badTurns({ id, from, to, ...page }) {
    const slo = await sloNamed(parts, id);
    const filter = windowFilter(slo, Date.now());
    if (from !== undefined) filter.fromMs = Math.max(filter.fromMs, Date.parse(from));
    if (to !== undefined) filter.toMs = Math.min(filter.toMs, Date.parse(to));
    const [{ bad }, turns] = await Promise.all([
      sloCounts(db, slo.indicator, filter),
      listBadTurns(db, slo.indicator, filter, page),
    ]);
    return { bad, turns };
  },

  async previewSlo(_, slo) {
    await refuseUnknownDimensions(parts, Object.keys(slo.filter));
    return previewOf(db, slo, settings.alerting, Date.now());
  },

  proposeThreshold: async (_, slo) => ({ proposal: await proposalFor(db, slo, Date.now()) }),
});
