import { knowsZone } from "../../lib/api/filter";
import { ROUTES } from "../../lib/api/routes";
import { InputError } from "../../lib/base/errors";
import type { PresetName } from "../../lib/budget/budget";
import { withLinks } from "../../lib/reports/links";
import { turnsBuilt } from "../client/built-turns";
import { askServer } from "../client/server-client";
import type { FormatOptions, SelectionOptions } from "../options/selection-flags";
import { periodMarkdown, periodTable } from "../output/period-text";

export interface PeriodReportOptions extends SelectionOptions, FormatOptions {
  budget?: PresetName;
}

export async function periodReport(url: string, options: PeriodReportOptions): Promise<void> {
  const { to: toMs = Date.now(), last, filter = [], budget, format } = options;
  const fromMs = last === undefined ? options.from : toMs - last;
  if (fromMs !== undefined && fromMs >= toMs)
    throw new InputError("--from must be before --to, which is now by default.");

  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  const query = new URLSearchParams({ to: new Date(toMs).toISOString() });
  if (fromMs !== undefined) query.set("from", new Date(fromMs).toISOString());
  // With a TZ that names no zone, Intl has none, or one that it does not take back.
  if (timeZone && knowsZone(timeZone)) query.set("timeZone", timeZone);
  if (budget) query.set("budget", budget);
  for (const [name, values] of filter) for (const value of values) query.append(name, value);

  await turnsBuilt(url);
  const report = await askServer(url, `${ROUTES.report.path}?${query.toString()}`, ROUTES.report.reply);
  if (format === "json") console.log(JSON.stringify(withLinks(report, url)));
  else console.log(format === "markdown" ? periodMarkdown(report, url) : periodTable(report, url));
}
