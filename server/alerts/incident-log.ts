// Opens, escalates and resolves incidents. A change and its notification are saved in one row, and only then queued.
// So a crash in between loses nothing, and the outbox drops what it is given twice.
import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { saveIncidents } from "../../db/alerts/incidents";
import { enqueue } from "../../db/alerts/outbox";
import type { Connections } from "../../db/clickhouse/connections";
import { betterCause, overturns, type Cause, type Finding } from "../../lib/alerts/cause";
import type { Incident, IncidentRecord } from "../../lib/alerts/incident";
import type { Subject } from "../../lib/alerts/subject";
import { isBreach } from "../../lib/alerts/transition";
import { notificationOf, timeOf, updateOf } from "../../lib/alerts/wording";
import { messageOf } from "../../lib/base/errors";
import type { Severity } from "../../lib/notify/notification";
import { formatSpan } from "../../lib/overview/now";
import type { Reading } from "./watch";

/** A page waits no longer than this for its cause. */
const EXPLAINED_WITHIN_MS = 10_000;
/** The cause is sought again, less often as the incident ages. */
const AGAIN = { leastMs: 5000, mostMs: 2 * 60_000, shareOfAge: 0.25, waitMs: 1000 };

const ENDINGS = {
  edited: "It was edited, and the new definition is not breached.",
  removed: "It was removed, or changed to a goal. This does not mean that it recovered.",
  closed: "Someone closed it while no data was arriving. This does not mean that it recovered.",
  simulated: "It was about simulated calls, which were removed when real ones arrived.",
};

interface Explanation extends Pick<Incident, "exampleTurnIds"> {
  finding: Finding | null;
}

export function newIncident(subject: Subject, severity: Severity, reading: Reading, nowMs: number): IncidentRecord {
  const { key, name, kind, engine, definition } = subject;
  const { summary, figures, dashboardPath } = reading;
  return {
    incident: {
      id: createHash("sha256").update(`${key}@${nowMs}`).digest("hex").slice(0, 16),
      ...{ slo: name, kind, severity, openedAt: timeOf(nowMs), escalatedAt: null, resolvedAt: null, resolution: null },
      ...(engine !== undefined && { engine }),
      ...{ summary, figures, dashboardPath, cause: null, exampleTurnIds: [] },
    },
    ...{ version: 0, definition, channels: [...subject.channels], unsent: [], silentService: null, isSimulated: false },
    isBroken: reading.isBroken ?? false,
  };
}

export class IncidentLog {
  /** Causes that were found after their page had gone, by incident. */
  readonly #lateCauses = new Map<string, Finding>();
  readonly #soughtMs = new Map<string, number>();

  constructor(
    private readonly db: Connections,
    private readonly publicUrl: string,
    private readonly log: Logger,
  ) {}

  open(record: IncidentRecord, subject: Subject, reading: Reading): Promise<IncidentRecord> {
    return this.#announce(record, subject, reading);
  }

  escalate(record: IncidentRecord, subject: Subject, reading: Reading, nowMs: number): Promise<IncidentRecord> {
    const { summary, figures, dashboardPath } = reading;
    const change = { severity: "page" as const, escalatedAt: timeOf(nowMs), summary, figures, dashboardPath };
    return this.#announce(
      { ...record, isBroken: false, incident: { ...record.incident, ...change } },
      subject,
      reading,
    );
  }

  resolve(record: IncidentRecord, how: Reading | keyof typeof ENDINGS, nowMs: number): Promise<IncidentRecord> {
    const resolution = typeof how === "string" ? how : "recovered";
    const incident = { ...record.incident, resolvedAt: timeOf(nowMs), resolution } as const;
    const lasted = formatSpan(nowMs - Date.parse(incident.openedAt));
    const now =
      typeof how === "string"
        ? { summary: ENDINGS[how] }
        : { summary: `It recovered after ${lasted}. ${how.summary}`, figures: how.figures };
    this.#lateCauses.delete(incident.id);
    this.#soughtMs.delete(incident.id);
    const told = notificationOf({ ...incident, ...now }, this.publicUrl);
    return this.#save({ ...record, incident, unsent: [...record.unsent, told] });
  }

  /** Follows what can change while an incident stays open. A channel that was added is told of it, and all of a new cause. */
  async keep(record: IncidentRecord, subject: Subject, reading: Reading, nowMs: number): Promise<IncidentRecord> {
    // What opened because its filter matched nothing has told nobody of any real trouble.
    if (record.isBroken && isBreach(reading.condition) && !reading.isBroken) {
      const { summary, figures, dashboardPath } = reading;
      const real = { ...record, isBroken: false, incident: { ...record.incident, summary, figures, dashboardPath } };
      return this.#announce(real, subject, reading, (incident) => updateOf(incident, this.publicUrl, nowMs));
    }
    const incident = { ...record.incident, cause: await this.#bestCause(record.incident, reading, nowMs) };
    const unsent = [...record.unsent];
    if (unsent.length === 0 && subject.channels.some((channel) => !record.channels.includes(channel)))
      unsent.push(notificationOf(incident, this.publicUrl));
    if (overturns(record.incident.cause, incident.cause)) {
      const { summary, figures, dashboardPath } = reading;
      const examples = await this.#explain(incident.id, { examples: reading.examples }, AGAIN.waitMs);
      Object.assign(incident, { dashboardPath, exampleTurnIds: examples.exampleTurnIds });
      unsent.push(updateOf({ ...incident, summary, figures }, this.publicUrl, nowMs));
    }
    const kept = { ...this.#following(record, subject, reading), incident, unsent };
    return JSON.stringify(kept) === JSON.stringify(record) ? record : this.#save(kept);
  }

  /** During a silence, only those who already know of an incident hear that it is over. */
  async send(record: IncidentRecord, isSilenced: boolean): Promise<void> {
    if (record.unsent.length === 0 || (isSilenced && record.incident.resolvedAt === null)) return;
    for (const notification of record.unsent) await enqueue(this.db, notification, isSilenced ? [] : record.channels);
    await this.#save({ ...record, unsent: [] });
  }

  #following(record: IncidentRecord, { definition, channels }: Subject, reading: Reading): IncidentRecord {
    const awaited = definition === record.definition ? record.silentService : null;
    return { ...record, definition, channels: [...channels], silentService: reading.silentService ?? awaited };
  }

  async #bestCause(incident: IncidentRecord["incident"], reading: Reading, nowMs: number): Promise<Cause | null> {
    const { id, cause, openedAt, escalatedAt } = incident;
    const known = betterCause(cause, this.#lateCauses.get(id) ?? null);
    const toldMs = Date.parse(escalatedAt ?? openedAt);
    const restMs = Math.min(Math.max((nowMs - toldMs) * AGAIN.shareOfAge, AGAIN.leastMs), AGAIN.mostMs);
    const isDue = nowMs - Math.max(toldMs, this.#soughtMs.get(id) ?? 0) >= restMs;
    if (!isDue || !isBreach(reading.condition) || reading.recovery !== undefined) return known;
    this.#soughtMs.set(id, nowMs);
    return betterCause(known, (await this.#explain(id, { cause: reading.cause }, AGAIN.waitMs, known)).finding);
  }

  async #announce(
    record: IncidentRecord,
    subject: Subject,
    reading: Reading,
    tell = (incident: IncidentRecord["incident"]) => notificationOf(incident, this.publicUrl),
  ): Promise<IncidentRecord> {
    const { finding, exampleTurnIds } = await this.#explain(record.incident.id, reading, EXPLAINED_WITHIN_MS);
    const incident = { ...record.incident, cause: finding?.cause ?? null, exampleTurnIds };
    const unsent = [...record.unsent, tell(incident)];
    return this.#save({ ...this.#following(record, subject, reading), incident, unsent });
  }

  async #explain(
    id: string,
    { cause, examples }: Pick<Reading, "cause" | "examples">,
    withinMs: number,
    known?: Cause | null,
  ): Promise<Explanation> {
    const found: Explanation = { finding: null, exampleTurnIds: [] };
    let isLate = false;
    this.#lateCauses.delete(id);
    const searches = [
      examples?.().then((ids) => (found.exampleTurnIds = ids)),
      cause?.(known).then((one) => (isLate && one ? this.#lateCauses.set(id, one) : (found.finding = one))),
    ].map(async (search) =>
      search?.catch((error: unknown) => this.log.warn(`The cause of an alert could not be found: ${messageOf(error)}`)),
    );
    await Promise.race([Promise.all(searches), sleep(withinMs, null, { ref: false })]);
    isLate = true;
    return { ...found };
  }

  async #save(record: IncidentRecord): Promise<IncidentRecord> {
    const saved = { ...record, version: record.version + 1 };
    await saveIncidents(this.db, [saved]);
    return saved;
  }
}
