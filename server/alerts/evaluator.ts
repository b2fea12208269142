import type { Logger } from "pino";
import { currentIncidents, loadClosures, loadSilences, saveEvaluation } from "../../db/incidents";
import { turnsAreSimulated } from "../../db/simulated";
import { minuteMarks, type MinuteMarks } from "../../db/turn-minutes";
import { lookBackMs } from "../../lib/alerts/burn-windows";
import { alertKey, type AlertKind, type IncidentRecord, type Standing } from "../../lib/alerts/incident";
import { resolveAfterMs } from "../../lib/alerts/settings";
import { outageScopes, subjectsOf, type Subject } from "../../lib/alerts/subject";
import { isBreach, transition, type Condition } from "../../lib/alerts/transition";
import { greatest } from "../../lib/collections";
import { DAY_MS, durationMs } from "../../lib/duration";
import { messageOf } from "../../lib/errors";
import { loadSlos } from "../slos";
import { IncidentLog, newIncident } from "./incident-log";
import { ruleWatch } from "./rule-watches";
import { sloWatch } from "./slo-watch";
import type { Moment, Reading, Sources, Watch } from "./watch";

/** Longer than any short window, which is how long a page covers tickets after it has ended. */
const RECENT_MS = DAY_MS;
/** With short intervals, figures alone are not worth a write each time. */
const SAVE_EVERY_MS = 2000;

const STATES: Record<Condition, Standing["state"]> = {
  page: "firing",
  ticket: "firing",
  pending: "pending",
  lingering: "ok",
  well: "ok",
  no_data: "no_data",
};

/** The others are about engines, or about turns that do not come. */
const RESTS_ON_TURNS: AlertKind[] = ["slo", "threshold", "release"];

interface Watching {
  definition: string;
  watch: Watch;
  calmSinceMs: number | null;
}

/** Incidents are read from storage each time, so what is held here can be lost without anyone being paged again. */
export class Evaluator {
  readonly #incidents: IncidentLog;
  #watching = new Map<string, Watching>();
  #startedMs: number | undefined;
  #saved = { atMs: -Infinity, gist: "" };

  constructor(
    private readonly sources: Sources,
    publicUrl: string,
    log: Logger,
  ) {
    this.#incidents = new IncidentLog(sources.db, publicUrl, log);
  }

  /** Rejects if any SLO or rule could not be evaluated, once the others have been. */
  async evaluate(nowMs: number): Promise<void> {
    const { db, settings } = this.sources;
    const startedMs = (this.#startedMs ??= nowMs);
    const [slos, records, silences] = await Promise.all([
      loadSlos(db, settings),
      currentIncidents(db, nowMs - RECENT_MS),
      loadSilences(db),
    ]);
    const subjects = subjectsOf(slos, settings.alerting.rules);
    const scopes = outageScopes(settings.alerting.outages ? slos : []);
    const send = (record: IncidentRecord): Promise<void> =>
      this.#incidents.send(record, (silences.get(alertKey(record.incident)) ?? 0) > nowMs);
    let read: Promise<MinuteMarks> | undefined;
    const marks = (): Promise<MinuteMarks> =>
      (read ??= minuteMarks(db, nowMs - (greatest(slos.map(lookBackMs)) ?? 0), nowMs));

    let asked: Promise<boolean> | undefined;
    const isSimulated = (): Promise<boolean> => (asked ??= turnsAreSimulated(db));

    const watching = new Map<string, Watching>();
    const evaluations = subjects.map(async (subject): Promise<Standing> => {
      const { key, definition } = subject;
      const own = records.filter(({ incident }) => alertKey(incident) === key);
      const open = own.find(({ incident }) => incident.resolvedAt === null);
      const outageScope = subject.kind === "slo" ? scopes.get(subject.name) : undefined;
      const moment = { nowMs, startedMs, open, pageEndedMs: pageEndedMs(own), outageScope, marks, isSimulated };
      const one = this.#watchingFor(subject);
      watching.set(key, one);
      try {
        return { key, definition, problem: null, ...(await this.#evaluateOne(subject, one, moment, send)) };
      } catch (error) {
        one.calmSinceMs = null;
        const problem = `Its evaluation failed: ${messageOf(error)}`;
        return { key, definition, state: "no_data", summary: "It could not be evaluated.", figures: [], problem };
      }
    });
    const leftOver = records.map(async (record) => {
      if (record.incident.resolvedAt !== null) return send(record);
      if (!subjects.some(({ key }) => key === alertKey(record.incident)))
        await send(await this.#incidents.resolve(record, "removed", nowMs));
    });
    const [standings, tidied] = await Promise.all([Promise.all(evaluations), Promise.allSettled(leftOver)]);
    this.#watching = watching;
    await this.#save(standings, nowMs);

    const problems = [
      ...standings.flatMap(({ key, problem }) => (problem === null ? [] : [`${key}: ${problem}`])),
      ...tidied.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : [])),
    ];
    if (problems.length > 0) throw new Error(problems.join("; "));
  }

  #watchingFor({ key, definition, source }: Subject): Watching {
    const known = this.#watching.get(key);
    if (known?.definition === definition) return known;
    const watch = "type" in source ? ruleWatch(this.sources, source) : sloWatch(this.sources, source);
    return { definition, watch, calmSinceMs: null };
  }

  async #evaluateOne(
    subject: Subject,
    watching: Watching,
    moment: Moment,
    send: (record: IncidentRecord) => Promise<void>,
  ): Promise<Pick<Standing, "state" | "summary" | "figures">> {
    const { nowMs, open } = moment;
    // Asked before the turns are read, or an incident could open on simulated ones just as they go.
    const read = async (): Promise<[boolean, Reading]> => [
      RESTS_ON_TURNS.includes(subject.kind) && (await moment.isSimulated()),
      await watching.watch(moment),
    ];
    const [isSimulated, reading] = await read().catch(async (error: unknown) => {
      // A page that a crash left unsent must not wait for a query to work.
      if (open) await send(open);
      throw error;
    });
    const { condition, summary, figures } = reading;
    const before = open ? { severity: open.incident.severity, calmSinceMs: watching.calmSinceMs } : null;
    const after = transition(before, condition, nowMs, resolveAfterMs(this.sources.settings.alerting));
    watching.calmSinceMs = after.open?.calmSinceMs ?? null;

    const log = this.#incidents;
    if (!open) {
      if (isBreach(condition))
        await send(
          await log.open({ ...newIncident(subject, condition, reading, nowMs), isSimulated }, subject, reading),
        );
    } else if (open.isSimulated && !isSimulated) {
      await send(await log.resolve(open, "simulated", nowMs));
    } else if (condition === "no_data" && (await loadClosures(this.sources.db)).has(open.incident.id)) {
      await send(await log.resolve(open, "closed", nowMs));
    } else if (open.definition !== subject.definition && !isBreach(condition)) {
      await send(await log.resolve(open, "edited", nowMs));
    } else if (after.event === "resolved") await send(await log.resolve(open, reading, nowMs));
    else if (after.event === "escalated") await send(await log.escalate(open, subject, reading, nowMs));
    else await send(await log.keep(open, subject, reading, nowMs));
    return { state: STATES[condition], summary, figures };
  }

  async #save(standings: Standing[], nowMs: number): Promise<void> {
    const gist = JSON.stringify(
      standings.map(({ key, definition, state, problem }) => [key, definition, state, problem]),
    );
    const isDue = standings.length > 0 && Math.abs(nowMs - this.#saved.atMs) >= SAVE_EVERY_MS;
    if (gist === this.#saved.gist && !isDue) return;
    const intervalMs = durationMs(this.sources.settings.alerting.interval);
    await saveEvaluation(this.sources.db, { atMs: nowMs, intervalMs, standings });
    this.#saved = { atMs: nowMs, gist };
  }
}

const pageEndedMs = (records: readonly IncidentRecord[]): number | null =>
  greatest(
    records.map(({ incident: { severity, resolution, resolvedAt } }) =>
      severity === "page" && (resolution === "recovered" || resolution === "closed") && resolvedAt
        ? Date.parse(resolvedAt)
        : null,
    ),
  );
