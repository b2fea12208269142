import { InputError } from "../../lib/base/errors";
import type { PresetName } from "../../lib/budget/budget";
import { checkRun } from "../../lib/check/check";
import { withDiagnoses } from "../../lib/check/diagnosis";
import type { Status } from "../../lib/check/finding";
import { factsOf, type CheckedTurn } from "../../lib/check/run";
import { budgetOf } from "../../lib/settings";
import { turnsBuilt } from "../client/built-turns";
import { select, turnsOfPaths, turnsOfServer, type Selection } from "../client/check-turns";
import { loadSettings } from "../config/config";
import type { RecordingOptions } from "../options/recording-flags";
import type { FormatOptions, SelectionOptions } from "../options/selection-flags";
import { checkMarkdown, checkTable } from "../output/check-text";
import { printWithTurns } from "../output/json-output";

export interface CheckOptions extends RecordingOptions, SelectionOptions, FormatOptions {
  p99?: number;
  minAccuracy?: number;
  maxNoAudio: number;
  baseline?: string[];
  tolerance: number;
  url?: string;
  baselineFilter?: Selection["dimensions"];
  budget?: PresetName;
  config?: string;
}

const EXIT_STATUS: Record<Status, number> = { pass: 0, fail: 1, too_few: 2 };

export async function check(paths: string[], options: CheckOptions): Promise<void> {
  const { p99: p99Ms, minAccuracy, maxNoAudio, url, to: toMs, baselineFilter, agentChannel, service } = options;
  const hasBaseline = options.baseline !== undefined || baselineFilter !== undefined;
  if (p99Ms === undefined && minAccuracy === undefined && !hasBaseline)
    throw new InputError("Say what to check: --p99 MS, --min-accuracy RATIO or --baseline FILE.");
  if (paths.length === 0 && url === undefined) throw new InputError("Name OTLP files, or a server with --url.");
  const fromMs = options.last === undefined ? options.from : (toMs ?? Date.now()) - options.last;
  if ((fromMs ?? -Infinity) >= (toMs ?? Infinity)) throw new InputError("--from must be before --to.");

  const settings = await loadSettings(options.config);
  if (url !== undefined && paths.length === 0) await turnsBuilt(url);
  const ofFiles = await turnsOfPaths(paths, settings, options);
  const load = async (selection: Selection): Promise<CheckedTurn[]> =>
    paths.length === 0 && url !== undefined ? turnsOfServer(url, selection) : select(ofFiles, selection, settings);
  const dimensions = options.filter ?? new Map<string, string[]>();
  const turns = await load({ fromMs, toMs, dimensions });

  let baseline: CheckedTurn[] | undefined;
  if (hasBaseline) {
    const ofBaseline = { dimensions: new Map([...dimensions, ...(baselineFilter ?? [])]) };
    baseline = options.baseline
      ? select(await turnsOfPaths(options.baseline, settings, { agentChannel, service }), ofBaseline, settings)
      : await load({ fromMs, toMs, ...ofBaseline });
  }

  const { services } = factsOf(turns);
  const budget = budgetOf(settings, services.length === 1 ? services[0] : undefined, options.budget);
  const rules = { p99Ms, minAccuracy, maxNoAudio, baseline, toleranceMs: options.tolerance, budget };
  const verdict = await withDiagnoses(checkRun(turns, rules), turns, rules);
  if (turns.length === 0) verdict.notes.push("No turn matches. Check the range and the filters.");
  else if (baseline?.length === 0)
    verdict.notes.push(
      "No turn of the baseline matches. --filter applies to it too, unless --baseline-filter differs.",
    );

  process.exitCode = EXIT_STATUS[verdict.status];
  if (options.format === "json") printWithTurns(verdict, turns);
  else console.log(options.format === "markdown" ? checkMarkdown(verdict) : checkTable(verdict));
}
