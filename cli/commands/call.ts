import { setMaxListeners } from "node:events";
import { availableParallelism } from "node:os";
import { Lateness } from "../../caller/lateness";
import { planCalls, turnsIn, type RunSize } from "../../caller/plan";
import { ramp } from "../../caller/ramp";
import { heardIn, joinCall, ownSpan, placeTestCall, type TestCall } from "../../caller/test-call";
import { AudioPool } from "../../collector/threads/audio-pool";
import { sum } from "../../lib/base/collections";
import { InputError } from "../../lib/base/errors";
import { countOf } from "../../lib/base/wording";
import type { PresetName } from "../../lib/budget/budget";
import { summarise } from "../../lib/overview/summary";
import { budgetOf, type Settings } from "../../lib/settings";
import { compareText } from "../../lib/spans/span";
import { deriveTurns } from "../../lib/turns/derive";
import { noticesOf, type CallResult } from "../call/notices";
import { makeFolder, saveCall } from "../call/record";
import { targetOf, type TargetOptions } from "../call/target";
import { sendSpans } from "../client/send-spans";
import { tracedCall } from "../client/traced-call";
import { loadSettings } from "../config/config";
import { stopRequested } from "../output/foreground";
import { printWithTurns } from "../output/json-output";
import { renderReport } from "../output/report-text";
import { createProgress, printable } from "../output/terminal";

export interface CallOptions extends TargetOptions, RunSize {
  /** Milliseconds, as is `waitForSpans`. */
  ramp?: number;
  waitForSpans: number;
  record?: string;
  url?: string;
  service: string;
  json?: boolean;
  budget?: PresetName;
  config?: string;
}

/** No turn is much shorter, so a ramp that is planned by this reaches its top before the turns run out. */
const SHORTEST_TURN_MS = 3000;
/** Measuring leaves a core to the calls that are going on. */
const MEASURING_THREADS = Math.min(Math.max(availableParallelism() - 1, 1), 4);

const notify = (notice: string): void => console.error(printable(notice));

interface Run {
  options: CallOptions;
  settings: Settings;
  pool: AudioPool;
  results: CallResult[];
  signal: AbortSignal;
}

/** Measures, records and sends a call. Its result is kept even if the last two fail. */
async function finishCall(placed: TestCall, { options, settings, pool, results, signal }: Run): Promise<void> {
  const { url, record, service, waitForSpans } = options;
  const channels = await pool.listen([placed.recording.said, placed.recording.heard]);
  const heard = heardIn(placed, channels);
  const span = ownSpan(placed, heard, service);
  const result: CallResult = {
    turns: deriveTurns([span], settings).map(({ turn }) => turn),
    failure: placed.failure?.message,
  };
  results.push(result);
  if (record !== undefined) await saveCall(record, placed, span);
  if (url === undefined) return;
  const { spans, whyNot } = await joinCall(placed, heard, span, {
    findCall: (id) => tracedCall(url, id, true),
    thresholds: settings.thresholds,
    waitMs: waitForSpans,
    signal,
  });
  await sendSpans(url, spans, notify);
  result.sent = whyNot ?? "joined";
}

export async function call(agentUrl: string, options: CallOptions): Promise<void> {
  const { url, record, service, calls: lines } = options;
  const target = targetOf(agentUrl, options);
  const settings = await loadSettings(options.config);
  const scripts = await planCalls(options, target.protocol);
  if (record !== undefined) await makeFolder(record);
  // A wrong address or token should not show only after the calls.
  if (url !== undefined) await sendSpans(url, [], notify);

  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  void stopRequested().then(() => stopping.abort(new InputError("Stopped. Calls that were going on are left out.")));
  const run: Run = { options, settings, signal, pool: new AudioPool(MEASURING_THREADS), results: [] };
  const [progress, lateness] = [createProgress(), new Lateness()];
  const finishing: Promise<void>[] = [];
  const rampMs = options.ramp ?? (SHORTEST_TURN_MS * Math.max(sum(scripts.map(turnsIn)) - lines, 0)) / lines;
  let [live, started] = [0, 0];
  const showProgress = (): void =>
    progress.update(`${finishing.length} of ${countOf(scripts.length, "call")} done, ${live} going on`);
  try {
    await ramp(scripts, { lines, rampMs, signal }, async (script) => {
      const isFirst = started++ === 0;
      live++;
      showProgress();
      const placed = await placeTestCall(target, script, signal);
      live--;
      // An agent that cannot take one call is set up wrongly. Later failures are findings.
      if (isFirst && placed.failure && placed.played.length === 0)
        stopping.abort(new InputError(`${placed.failure.message} Check its address, its headers and --protocol.`));
      if (signal.aborted) return;
      lateness.add(placed);
      finishing.push(finishCall(placed, run).catch((error: unknown) => stopping.abort(error)));
      showProgress();
    });
    await Promise.all(finishing);
  } finally {
    progress.clear();
    await run.pool.close();
  }

  const turns = run.results.flatMap((result) => result.turns);
  turns.sort((a, b) => compareText(a.at, b.at) || compareText(a.id, b.id));
  if (turns.length === 0) throw signal.aborted ? signal.reason : new InputError("No speech was found in the calls.");
  if (options.json) printWithTurns({ summary: summarise(turns) }, turns);
  else console.log(renderReport(service, turns, budgetOf(settings, service, options.budget)));
  for (const notice of noticesOf(run.results, options)) notify(notice);
  if (lateness.warning) console.error(`${lateness.warning} Use fewer --calls, or a machine that is less busy.`);
  signal.throwIfAborted();
}
