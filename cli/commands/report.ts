import { groupBy } from "../../lib/base/collections";
import type { PresetName } from "../../lib/budget/budget";
import { summarise } from "../../lib/overview/summary";
import { budgetOf } from "../../lib/settings";
import { loadSettings } from "../config/config";
import { turnsOfFiles } from "../files/file-turns";
import type { RecordingOptions } from "../options/recording-flags";
import { printWithTurns } from "../output/json-output";
import { renderReport } from "../output/report-text";

export interface ReportOptions extends RecordingOptions {
  json?: boolean;
  budget?: PresetName;
  config?: string;
}

export async function report(paths: string[], options: ReportOptions): Promise<void> {
  const settings = await loadSettings(options.config);
  const turns = await turnsOfFiles(paths, settings, options);
  if (options.json) return printWithTurns({ summary: summarise(turns) }, turns);
  const sections = [...groupBy(turns, (turn) => turn.dimensions.service)].map(([service, ofService]) =>
    renderReport(service ?? "Unnamed service", ofService, budgetOf(settings, service, options.budget)),
  );
  console.log(sections.join("\n\n\n"));
}
