import type { Logger } from "pino";
import {
  currentIncidents,
  loadClosures,
  loadEvaluation,
  loadSilences,
  saveEvaluation,
  saveSilence,
} from "../../db/alerts/incidents";
import { newestEngines } from "../../db/engines/samples";
import { loadSkews } from "../../db/spans/clock-skews";
import { minuteMarks } from "../../db/rollups/changes";
import { turnsAreSimulated } from "../../db/upkeep/simulated";
import { lookBackMs } from "../../lib/alerts/burn-windows";
import {
  alertKey,
  NO_TIMERS,
  type AlertKind,
  type Evaluation,
  type IncidentRecord,
  type Standing,
  type Timers,
} from "../../lib/alerts/incident";
import { resolveAfterMs } from "../../lib/alerts/settings";
import { isOnEngines, outageScopes, reachableChannels, subjectsOf, type Subject } from "../../lib/alerts/subject";
import { holdBreach, isBreach, transition, type Condition } from "../../lib/alerts/transition";
import { greatest } from "../../lib/base/collections";
import { DAY_MS, durationMs } from "../../lib/base/duration";
import { messageOf } from "../../lib/base/errors";
import type { Slo } from "../../lib/slo/slo";
import { loadSlos } from "../routes/slo/slos";
import { enginesInTrouble, silencedUntil } from "./current";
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
const RESTS_ON_TURNS: AlertKind[] = ["slo", "threshold", "release", "provider"];

interface Watching {
  definition: string;
  watch: Watch;
  timers: Timers;
}

function once<Value>(load: () => Promise<Value>): () => Promise<Value> {
  let loading: Promise<Value> | undefined;
  return () => (loading ??= load());
}

/** A `quiet` rule's `for` is part of its condition. */
const holdMsOf = ({ source }: Subject): number =>
  "for" in source && source.type !== "quiet" ? durationMs(source.for) : 0;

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
    const [slos, records, silences, lastRun] = await Promise.all([
      loadSlos(db, settings),
      currentIncidents(db, nowMs - RECENT_MS),
      loadSilences(db),
      this.#saved.gist === "" ? loadEvaluation(db) : undefined,
    ]);
    const engines = once(() => newestEngines(db, settings, nowMs));
    const subjects = await this.#listSubjects(slos, records, engines);
    const scopes = outageScopes(settings.alerting.outages ? slos : []);
    const send = (record: IncidentRecord): Promise<void> =>
      this.#incidents.send(record, silencedUntil(record.incident, silences, nowMs) !== null);
    const marks = once(() => minuteMarks(db, nowMs - (greatest(slos.map(lookBackMs)) ?? 0), nowMs));
    const shared = {
      marks,
      engines,
      isSimulated: once(() => turnsAreSimulated(db)),
      skews: once(() => loadSkews(db, nowMs)),
    };

    const watching = new Map<string, Watching>();
    const evaluations = subjects.map(async (subject): Promise<Standing> => {
      const { key, definition } = subject;
      const own = records.filter(({ incident }) => alertKey(incident) === key);
      const open = own.find(({ incident }) => incident.resolvedAt === null);
      const outageScope = subject.kind === "slo" ? scopes.get(subject.name) : undefined;
      const moment = { nowMs, startedMs, open, pageEndedMs: pageEndedMs(own), outageScope, ...shared };
      const one = this.#watchingFor(subject, lastRun, nowMs);
      watching.set(key, one);
      try {
        const found = await this.#evaluateOne(subject, one, moment, send);
        return { key, definition, problem: null, ...found, timers: one.timers };
      } catch (error) {
        const timers = (one.timers = { ...one.timers, calmSinceMs: null });
        const problem = `Its evaluation failed: ${messageOf(error)}`;
        return {
          key,
          definition,
          state: "no_data",
          summary: "It could not be evaluated.",
          figures: [],
          problem,
          timers,
        };
      }
    });
    const leftOver = records.map(async (record) => {
      if (record.incident.resolvedAt !== null) return send(record);
      if (!subjects.some(({ key }) => key === alertKey(record.incident)))
        await send(await this.#incidents.resolve(record, "removed", nowMs));
    });
    // Or a silence would mute the next SLO or rule of its name.
    const orphans = [...silences.keys()].filter(
      (key) => !subjects.some((subject) => subject.key.split("\n")[0] === key.split("\n")[0]),
    );
    const tidying = Promise.allSettled([...leftOver, ...orphans.map((key) => saveSilence(db, key, null))]);
    const [standings, tidied] = await Promise.all([Promise.all(evaluations), tidying]);
    this.#watching = watching;
    await this.#save(standings, nowMs);

    const problems = [
      ...standings.flatMap(({ key, problem }) => (problem === null ? [] : [`${key}: ${problem}`])),
      ...tidied.flatMap((result) => (result.status === "rejected" ? [messageOf(result.reason)] : [])),
    ];
    if (problems.length > 0) throw new Error(problems.join("; "));
  }

  async #listSubjects(slos: Slo[], records: IncidentRecord[], engines: Moment["engines"]): Promise<Subject[]> {
    const { alerting, channels, engines: configured } = this.sources.settings;
    // If the query fails, each watch that asks for it says so.
    const heard = alerting.rules.some(isOnEngines) ? await engines().catch(() => configured) : [];
    const names = new Set([...heard.map(({ name }) => name), ...enginesInTrouble(records)]);
    return subjectsOf(slos, alerting.rules, [...names]).map((subject) => ({
      ...subject,
      channels: reachableChannels(subject.channels, channels),
    }));
  }

  #watchingFor(subject: Subject, lastRun: Evaluation | undefined, nowMs: number): Watching {
    const { key, definition, source, engine } = subject;
    const known = this.#watching.get(key);
    if (known?.definition === definition) return known;
    const watch = "type" in source ? ruleWatch(this.sources, source, engine) : sloWatch(this.sources, source);
    // A restart is a gap in the data like any other, and ends only a wait that is shorter than itself.
    const { breach, calmSinceMs } =
      lastRun?.standings.find((one) => one.key === key && one.definition === definition)?.timers ?? NO_TIMERS;
    const gapMs = nowMs - (lastRun?.atMs ?? nowMs);
    const timers = {
      breach: gapMs < holdMsOf(subject) ? breach : null,
      calmSinceMs: gapMs < resolveAfterMs(this.sources.settings.alerting) ? calmSinceMs : null,
    };
    return { definition, watch, timers };
  }

  async #evaluateOne(
    subject: Subject,
    watching: Watching,
    moment: Moment,
    send: (record: IncidentRecord) => Promise<void>,
  ): Promise<Pick<Standing, "state" | "summary" | "figures" | "fault" | "isRecovering">> {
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
    const { summary, figures, fault } = reading;
    const { breach, hasHeld } = holdBreach(watching.timers.breach, reading.condition, nowMs, holdMsOf(subject));
    const condition = isBreach(reading.condition) && !hasHeld && !open ? "pending" : reading.condition;
    const before = open ? { severity: open.incident.severity, calmSinceMs: watching.timers.calmSinceMs } : null;
    const after = transition(before, condition, nowMs, resolveAfterMs(this.sources.settings.alerting));
    watching.timers = { breach, calmSinceMs: after.open?.calmSinceMs ?? null };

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
    const recovery = condition === "well" ? summary : condition === "no_data" ? undefined : reading.recovery;
    const isRecovering = open !== undefined && after.open !== null && recovery !== undefined;
    return {
      state: STATES[condition],
      summary: isRecovering ? `Recovering. ${recovery}` : summary,
      figures,
      fault,
      isRecovering,
    };
  }

  async #save(standings: Standing[], nowMs: number): Promise<void> {
    const gist = JSON.stringify(
      standings.map((one) => [one.key, one.definition, one.state, one.problem, one.fault, one.isRecovering]),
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
