import { incidentById, incidentsIn, loadSilences, saveClosure, saveSilence } from "../../../db/alerts/incidents";
import { alertKey, type Incident, type IncidentRecord } from "../../../lib/alerts/incident";
import type { ALERT_ROUTES } from "../../../lib/api/alert-routes";
import { durationMs } from "../../../lib/base/duration";
import { currentAlerts, silenceKeysOf, withSilence } from "../../alerts/current";
import { ApiError } from "../../http/errors";
import { msOf } from "../../http/parameters";
import type { ApiParts, HandlersOf } from "../../http/parts";

async function storedIncident({ db }: ApiParts, id: string): Promise<IncidentRecord> {
  const record = await incidentById(db, id);
  if (!record) throw new ApiError("not_found", "No incident has that id. GET /api/v1/incidents lists them.");
  return record;
}

/** One that still has data would page again at once, or resolves by itself. */
async function close(parts: ApiParts, id: string): Promise<Incident> {
  const record = await storedIncident(parts, id);
  if (record.incident.resolvedAt !== null) return { ...record.incident, silencedUntil: null };
  const alert = (await currentAlerts(parts.db, parts.settings, Date.now())).find(({ incident }) => incident?.id === id);
  if (!alert?.incident || !alert.canClose)
    throw new ApiError("conflict", "An incident can be closed only while its alert has no data. Silence it instead.");
  await saveClosure(parts.db, id);
  return alert.incident;
}

async function silence(parts: ApiParts, id: string, untilMs: number | null): Promise<Incident> {
  const [{ db }, record] = [parts, await storedIncident(parts, id)];
  if (untilMs !== null && record.incident.resolvedAt !== null)
    throw new ApiError("invalid_request", "That incident is resolved, so there is nothing to silence.");
  const keys = untilMs === null ? silenceKeysOf(record.incident) : [alertKey(record.incident)];
  for (const key of keys) await saveSilence(db, key, untilMs);
  return withSilence(record, await loadSilences(db), Date.now());
}

export const alertHandlers = (parts: ApiParts): HandlersOf<typeof ALERT_ROUTES> => ({
  alerts: async () => ({ alerts: await currentAlerts(parts.db, parts.settings, Date.now()) }),

  async incidents({ slo, from, to, limit }) {
    const records = await incidentsIn(parts.db, { name: slo, fromMs: msOf(from), toMs: msOf(to), limit });
    const silences = await loadSilences(parts.db);
    return { incidents: records.map((record) => withSilence(record, silences, Date.now())) };
  },

  silenceIncident: ({ id }, { duration }) => silence(parts, id, Date.now() + durationMs(duration)),
  unsilenceIncident: ({ id }) => silence(parts, id, null),
  closeIncident: ({ id }) => close(parts, id),
});
