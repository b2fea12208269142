// A report in words, for the terminal, Markdown and Slack to lay out.
import { DateTime } from "luxon";
import { formatChange, formatFigure, VERDICT_LABELS } from "../analysis/comparison-wording";
import { durationMs } from "../base/duration";
import { countOf, describeCoverage, formatCount, formatMs, incompleteCaveat } from "../base/wording";
import type { Change } from "../changes/change";
import { causesLabel, changeFigure, changeTitle, isLoad } from "../changes/wording";
import { isIncomplete, type Coverage } from "../overview/coverage";
import {
  describeFilter,
  describeStanding,
  formatAttainment,
  formatBudgetLeft,
  formatLength,
  formatObjective,
} from "../slo/wording";
import { FIGURE_LABELS, isLatency } from "./figures";
import { isWorse, worstChange } from "./headline";
import { callUrl } from "./links";
import {
  FIGURE_NAMES,
  type Figure,
  type FigureName,
  type Report,
  type ReportedSlo,
  type ServiceReport,
} from "./report";

/** Shows text that came from users, so that it stays text. */
type Quote = (text: string) => string;

export interface FigureText extends Record<"label" | "value" | "before" | "change" | "verdict", string> {
  isWorse: boolean;
}

/** A label, and its lines. */
export type Topic = [label: string, lines: string[]];

export interface ServiceText {
  name: string;
  headline: string;
  /** Empty for a service with no calls. `before` is empty with no earlier period. */
  figures: FigureText[];
  topics: Topic[];
  worstCalls: { wait: string; time: string; id: string; url: string }[];
}

export interface ReportText {
  period: string;
  /** What it is compared with, and the filter. */
  scope: string;
  services: ServiceText[];
  topics: Topic[];
}

const inZone = (time: string, zone: string): DateTime => DateTime.fromISO(time, { zone, locale: "en-US" });
const formatTime = (time: string, zone: string): string => inZone(time, zone).toFormat("d LLL HH:mm");
const withLines = (topics: Topic[]): Topic[] => topics.filter(([, lines]) => lines.length > 0);

/** Whole days are named by the first and the last of them. */
function formatPeriod(from: string, to: string, zone: string): string {
  const [start, end] = [inZone(from, zone), inZone(to, zone)];
  const startsDay = (time: DateTime): boolean => time.minus(1).day !== time.day;
  const ends =
    startsDay(start) && startsDay(end)
      ? [start, end.minus(1)].map((time) => time.toFormat("ccc d LLL yyyy"))
      : [start, end].map((time) => time.toFormat("d LLL yyyy HH:mm"));
  return [...new Set(ends)].join(" to ");
}

export const describePeriod = ({ from, to, timeZone }: Report): string =>
  `${formatPeriod(from, to, timeZone)} (${timeZone})`;

function describeFigure(name: FigureName, { value, before, verdict }: Figure, hasBefore: boolean): FigureText {
  const unit = isLatency(name) ? "ms" : "share";
  const isCompared = value !== null && before !== null;
  return {
    label: FIGURE_LABELS[name],
    value: formatFigure(value, unit, ""),
    before: hasBefore ? formatFigure(before, unit, "") : "",
    change: isCompared ? formatChange(value - before, unit, "") : "",
    verdict: isCompared ? VERDICT_LABELS[verdict] : "",
    isWorse: verdict === "worse",
  };
}

function formatStretch(from: string, to: string | null, zone: string): string {
  if (to === null) return `since ${formatTime(from, zone)}`;
  const end = inZone(to, zone);
  return `${formatTime(from, zone)} to ${end.hasSame(inZone(from, zone), "day") ? end.toFormat("HH:mm") : formatTime(to, zone)}`;
}

function describeCause(change: Change, quote: Quote): string | null {
  const named = change.causes.length > 0 ? [quote(causesLabel(change.causes))] : [];
  const cause = [...(isLoad(change) ? ["load"] : []), ...named].join(" on ");
  return cause === "" ? null : cause;
}

function describeChange(change: Change, zone: string, quote: Quote): string {
  const { from, to, calls } = change;
  const { label, during, usual } = changeFigure(change);
  const cause = describeCause(change, quote);
  const why = cause === null ? "No cause stands out." : `The likely cause is ${cause}.`;
  return `${changeTitle(change)}, ${formatStretch(from, to, zone)}, in ${countOf(calls, "call")}. ${label}: ${during}, usually ${usual}. ${why}`;
}

function describeMeasured(coverage: Coverage): string {
  const { utterances, measured, noAudio, unmeasured } = coverage;
  if (utterances === 0) return describeCoverage(coverage);
  return `${formatCount(measured)} of ${countOf(utterances, "utterance")} measured, ${formatCount(noAudio)} with no audio, ${formatCount(unmeasured)} unmeasured.`;
}

function describeSlo(slo: ReportedSlo, quote: Quote): string {
  const { name, standing, objective, window } = slo;
  const { isMet, budgetLeft } = standing;
  if (isMet === null || budgetLeft === null) return `${quote(name)}: ${describeStanding(standing, slo)}`;
  const span = standing.isPartial ? "so far" : `in ${formatLength(durationMs(window))}`;
  const budget = formatBudgetLeft(budgetLeft);
  const state = isMet
    ? `met, ${budget} of error budget left`
    : `missed, ${budget.replace("−", "")} over its error budget`;
  return `${quote(name)}: ${state} (${formatAttainment(standing, objective)} good ${span}, target ${formatObjective(objective)}).`;
}

function describeService(own: ServiceReport, zone: string, baseUrl: string, quote: Quote): ServiceText {
  const { service, turns, turnsBefore, calls, coverage, changesLeftOut, budgetMs } = own;
  const name = service === "" ? "Unnamed service" : quote(service);
  const missed = own.slos.filter(({ standing }) => standing.isMet === false).length;
  const worst = worstChange(own);
  const cause = worst && describeCause(worst, quote);
  const headline = [
    own.headline,
    ...(worst && cause ? [`Likely cause${isWorse(own) ? ` of “${changeTitle(worst)}”` : ""}: ${cause}.`] : []),
    ...(missed > 0 ? [`${countOf(missed, "SLO")} missed.`] : []),
  ].join(" ");
  const slos: Topic = ["SLOs", own.slos.map((slo) => describeSlo(slo, quote))];
  if (turns === 0) return { name, headline, figures: [], topics: withLines([slos]), worstCalls: [] };

  const changes = own.changes.map((change) => describeChange(change, zone, quote));
  if (changesLeftOut > 0) changes.push(`And ${countOf(changesLeftOut, "smaller change")}.`);
  const traffic = countOf(turns, "turn") + (calls === null ? "" : ` in ${countOf(calls, "call")}`);
  const trafficBefore = turnsBefore > 0 ? ` (${countOf(turnsBefore, "turn")} before)` : "";
  const budget = budgetMs === null ? "" : ` Latency budget: ${formatMs(budgetMs)}.`;
  return {
    name,
    headline,
    figures: FIGURE_NAMES.map((figure) => describeFigure(figure, own.figures[figure], turnsBefore > 0)),
    topics: withLines([
      ["Traffic", [`${traffic}${trafficBefore}.${budget}`]],
      ["Changes", changes.length > 0 ? changes : ["None found."]],
      slos,
      ["Best fix", [own.bestFix.text]],
      ["Coverage", [describeMeasured(coverage), ...(isIncomplete(coverage) ? [incompleteCaveat(coverage)] : [])]],
      ["Notes", own.notes],
    ]),
    worstCalls: own.worstCalls.map(({ conversationId, at, waitMs, noAudio }) => ({
      wait: formatMs(waitMs) + (noAudio ? ", no audio" : ""),
      time: formatTime(at, zone),
      id: quote(conversationId),
      url: callUrl(baseUrl, conversationId),
    })),
  };
}

export function describeReport(report: Report, baseUrl: string, quote: Quote): ReportText {
  const { from, baselineFrom, timeZone, filter, services, servicesLeftOut } = report;
  // A note that holds for every service with latencies is given once.
  const active = services.filter(({ coverage }) => coverage.measured > 0);
  const shared = (active[0]?.notes ?? []).filter((note) => active.every(({ notes }) => notes.includes(note)));
  const only = Object.keys(filter).length > 0 ? ` Only ${quote(describeFilter(filter))}.` : "";
  const nothing = services.length === 0 ? " There were no calls in either period." : "";
  const leftOut = servicesLeftOut > 0 ? [`Left out: ${countOf(servicesLeftOut, "quieter service")}.`] : [];
  return {
    period: describePeriod(report),
    scope: `Compared with ${formatPeriod(baselineFrom, from, timeZone)}.${only}${nothing}`,
    services: services.map((own) =>
      describeService({ ...own, notes: own.notes.filter((note) => !shared.includes(note)) }, timeZone, baseUrl, quote),
    ),
    topics: withLines([
      ["Other SLOs", report.slos.map((slo) => describeSlo(slo, quote))],
      ["Notes", [...leftOut, ...report.notes, ...shared]],
    ]),
  };
}
