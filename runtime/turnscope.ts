// Wires storage, collector and server into one running process.
import { Registry } from "prom-client";
import type { Builder } from "../collector/build/builder";
import { ProblemLog } from "../collector/metrics/problem-log";
import { fixedAdmission, Trial } from "../collector/receive/admission";
import { SpanWriter } from "../collector/receive/span-writer";
import { DataManager } from "../collector/upkeep/data-manager";
import { openDatabase, type Location } from "../db/clickhouse/database";
import type { Database } from "../db/clickhouse/pools";
import { builtUntil } from "../db/spans/checkpoints";
import { insertSpans, newBatchId } from "../db/spans/spans";
import { withStoredSettings } from "../db/turns/settings";
import { holdsRealCalls, removeSimulated } from "../db/upkeep/simulated";
import { DEFAULT_SETTINGS, type Settings } from "../lib/settings";
import { ALL_TRACES, type Shard } from "../lib/spans/shard";
import { addSloMetrics } from "../server/notify/slo-metrics";
import { startAlerting } from "./alerting";
import { createBuilder, createIntake } from "./collecting";
import type { DataKind } from "./data-directory";
import { startEngines } from "./engines";
import { startListeners, type Addresses } from "./listeners";
import { createLog } from "./log";
import { startPlatforms } from "./platforms";
import { startReports } from "./reports";
import type { Running } from "./running";
import type { Role, Listening } from "./serve-options";
import { startUpkeep, watchOtherBuilders } from "./upkeep";

export interface Plan extends Listening {
  location: Location;
  /** Absent if no file was given. */
  settings: Settings | undefined;
  roles: readonly Role[];
  holds: DataKind;
  shard?: Shard;
}

export interface Turnscope extends Addresses {
  db: Database;
  builder: Builder | undefined;
  evaluateAlerts: (() => Promise<void>) | undefined;
  /** Stops taking requests, finishes those under way, and closes storage. */
  close(): Promise<void>;
}

export async function startTurnscope(plan: Plan): Promise<Turnscope> {
  const { location, settings: configured, roles, holds, shard = ALL_TRACES, ...listening } = plan;
  const log = createLog();
  const registry = new Registry();
  const db = await openDatabase(location, (message) => log.warn(message));
  const closers = [() => db.close()];
  const close = async (): Promise<void> => {
    while (closers.length > 0) await closers.pop()?.();
  };

  try {
    const settings = configured ?? { ...(await withStoredSettings(db.read, DEFAULT_SETTINGS)) };
    const problems = new ProblemLog(db.build, log, registry);
    closers.push(() => problems.close());
    const running: Running = {
      db,
      settings,
      hasConfig: configured !== undefined,
      roles,
      log,
      registry,
      problems,
      onClose: (closer) => closers.push(closer),
    };
    // Each figure comes from one role, so a sum over processes counts nothing twice.
    if (roles.includes("alerts")) addSloMetrics(registry, db.read, settings, log);
    const builder = roles.includes("builder") ? createBuilder(running, shard) : undefined;
    if (builder) await startUpkeep(running, builder, shard);

    const batch = newBatchId();
    const writer = new SpanWriter((rows, receivedMs) => {
      builder?.fresh.hold({ receivedMs, batch }, rows);
      return insertSpans(db.ingest, rows, receivedMs, batch);
    });
    const isOnTrial = holds === "real" && "directory" in location && !(await holdsRealCalls(db.read));
    const clear = (): Promise<void> =>
      removeSimulated(db)
        .then(() => engines.removeSimulated())
        .finally(() => builder?.forget());
    const admission = isOnTrial
      ? new Trial(() => writer.drained().then(() => builder?.betweenSteps(clear) ?? clear()))
      : fixedAdmission(holds === "simulated", holds === "real");
    const dependsOnOthers = db.isShared && roles.includes("receiver") && (!builder || shard.count > 1);
    const isAnotherLagging = dependsOnOthers ? watchOtherBuilders(running) : () => false;
    const isBuilderLagging = (): boolean => (builder?.isLagging ?? false) || isAnotherLagging();
    const hasProbes = roles.includes("alerts") && admission.takesReal && settings.probes.length > 0;
    const intake =
      roles.includes("receiver") || hasProbes
        ? await createIntake(running, { writer, admission, isBuilderLagging })
        : undefined;

    const engines = startEngines(running, admission);
    const api = {
      db: db.read,
      settings,
      takesSimulated: () => admission.takesSimulated,
      unsavedProblems: () => problems.unsaved,
      data: new DataManager({ db, settings, isDemo: holds === "simulated", admission, builder }),
      shard: builder && shard,
      builtUntilMs: async () => (builder && shard.count === 1 ? builder.builtUntilMs : builtUntil(db.read)),
      rebuildPage: builder && ((cursor: string | null) => builder.rebuildPage(cursor)),
    };
    const addresses = await startListeners(running, listening, {
      ...(intake &&
        roles.includes("receiver") && {
          feeds: startPlatforms(running, intake),
          receivers: { traces: intake, metrics: engines.metrics },
        }),
      api: roles.includes("api") ? api : undefined,
    });
    // Last, since after a restart it has a minute of spans to go over, which would hold up the listeners.
    builder?.start();
    if (intake && hasProbes) await (await import("./probes")).startProbes(running, intake, api);
    const publicUrl = listening.publicUrl ?? addresses.url;
    const evaluateAlerts = roles.includes("alerts") ? startAlerting(running, publicUrl) : undefined;
    if (roles.includes("alerts")) startReports(running, api, publicUrl);
    return { ...addresses, db, builder, evaluateAlerts, close };
  } catch (error) {
    await close();
    throw error;
  }
}
