import { groupBy } from "../../lib/collections";
import { contentFilter } from "../../lib/content";
import { InputError } from "../../lib/errors";
import type { PresetName } from "../../lib/figures/budget";
import { summarise } from "../../lib/figures/summary";
import { budgetOf } from "../../lib/settings";
import { sourceOf } from "../../lib/sources";
import { compareText, type Span } from "../../lib/span";
import type { Turn } from "../../lib/turn";
import { deriveTurns } from "../../lib/turns/derive";
import { countOf } from "../../lib/wording";
import { loadSettings } from "../config";
import { listFiles, readSpans } from "../otlp-files";
import { renderReport } from "../report-text";
import { SpanCensus } from "../span-census";
import { printable } from "../terminal";

export interface ReportOptions {
  json?: boolean;
  budget?: PresetName;
  config?: string;
}

export async function report(paths: string[], options: ReportOptions): Promise<void> {
  const settings = await loadSettings(options.config);
  const removeContent = contentFilter(settings);
  const notify = (notice: string): void => console.error(printable(notice));
  const census = new SpanCensus();
  const spans: Span[] = [];
  for (const file of await listFiles(paths)) {
    for await (const batch of readSpans(file, notify)) {
      census.add(batch);
      for (const span of batch) spans.push(removeContent(span));
    }
  }

  const turns: Turn[] = [];
  const unattributed = new Set<string>();
  for (const trace of groupBy(spans, (span) => span.traceId).values()) {
    const derived = deriveTurns(trace, settings);
    for (const { turn } of derived) turns.push(turn);
    if (derived.length === 0)
      trace.filter((span) => sourceOf(span)).forEach((span) => unattributed.add(span.traceId + span.spanId));
  }
  if (turns.length === 0) throw new InputError(census.explainNoTurns(paths));
  if (unattributed.size > 0)
    notify(`Not used: ${countOf(unattributed.size, "voice span")} in traces that have no turn.`);
  turns.sort((a, b) => compareText(a.at, b.at) || compareText(a.id, b.id));

  if (options.json) {
    // A turn a line, since a large report would not fit in one string.
    process.stdout.write(`{"summary":${JSON.stringify(summarise(turns))},"turns":[`);
    turns.forEach((turn, position) => process.stdout.write(`${position > 0 ? "," : ""}\n${JSON.stringify(turn)}`));
    process.stdout.write("\n]}\n");
    return;
  }
  const sections = [...groupBy(turns, (turn) => turn.dimensions.service)].map(([service, ofService]) =>
    renderReport(service ?? "Unnamed service", ofService, budgetOf(settings, service, options.budget)),
  );
  console.log(sections.join("\n\n\n"));
}
