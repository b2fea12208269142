// What a service's period comes to in a few sentences, and how urgent that is. They hold no text from spans.
import type { Comparison, Row } from "../analysis/comparison";
import { formatFigure, latencyStanding } from "../analysis/comparison-wording";
import { metricOf } from "../analysis/metrics";
import { movedLatency } from "../analysis/moved-stage";
import { DAY_MS, HOUR_MS } from "../base/duration";
import { countOf, formatShare } from "../base/wording";
import type { Change } from "../changes/change";
import { changeTitle } from "../changes/wording";
import { theLast } from "../slo/wording";
import { FIGURE_LABELS, isLatency } from "./figures";
import { FIGURE_NAMES, type FigureName, type ServiceReport } from "./report";

/** A service that leaves this share unanswered is down, even if it was before. */
export const DOWN_SHARE = 0.5;

type Facts = Pick<ServiceReport, "turns" | "turnsBefore" | "silence" | "figures" | "changes">;

const isDown = ({ figures }: Facts): boolean => (figures.noAudio.value ?? 0) >= DOWN_SHARE;
export const worstChange = ({ changes }: Facts): Change | undefined => changes.find(({ kind }) => kind !== "faster");

export const isWorse = ({ figures }: Facts): boolean =>
  Object.values(figures).some(({ verdict }) => verdict === "worse");

export function urgencyOf(service: ServiceReport): number {
  const { turns, silence, figures, slos } = service;
  if (isDown(service)) return 4;
  if (turns === 0 || silence) return 3;
  if (figures.noAudio.verdict === "worse") return 2;
  return Number(
    isWorse(service) || worstChange(service) !== undefined || slos.some(({ standing }) => standing.isMet === false),
  );
}

function describeSilence({ lengthMs, callsBefore }: NonNullable<Facts["silence"]>): string {
  const unitMs = lengthMs < 2 * DAY_MS ? HOUR_MS : DAY_MS;
  return `No calls in ${theLast(lengthMs - (lengthMs % unitMs))}, against ${countOf(callsBefore, "call")} in that part of the period before.`;
}

function describeDifferences(facts: Facts, comparison: Comparison): string[] {
  const { figures } = facts;
  // The time to the real answer is not in the report, so it must not lead it.
  const rows = comparison.rows.filter(({ metric }) => metricOf(metric).measure !== "answer");
  const standing = latencyStanding({ ...comparison, rows }, "before")?.standing;
  const standingVerdict = movedLatency(rows, "worse") ? "worse" : "better";
  const leading = FIGURE_NAMES.find((name) => name === movedLatency(rows, standingVerdict)?.metric);
  const describe = (name: FigureName): string => {
    const [value, before] = [figures[name].value, figures[name].before].map((figure) =>
      formatFigure(figure, isLatency(name) ? "ms" : "share", ""),
    );
    return `${FIGURE_LABELS[name].replace(/^./, (first) => first.toLowerCase())} ${value}, was ${before}`;
  };
  return (["worse", "better"] as const).flatMap((verdict) => {
    const hasStanding = standing !== undefined && leading !== undefined && verdict === standingVerdict;
    const others = FIGURE_NAMES.filter((name) => figures[name].verdict === verdict)
      .filter((name) => !(hasStanding && isLatency(name)) && !(name === "noAudio" && isDown(facts)))
      .map(describe);
    return [
      ...(hasStanding ? [`It is ${standing} (${describe(leading)}).`] : []),
      ...(others.length > 0 ? [`${verdict === "worse" ? "Worse" : "Better"}: ${others.join("; ")}.`] : []),
    ];
  });
}

export function writeHeadline(facts: Facts, comparison: Comparison | null): string {
  const { turns, turnsBefore, silence, figures } = facts;
  if (turns === 0) return `No calls, after ${countOf(turnsBefore, "turn")} in the period before.`;
  const has = (verdict: Row["verdict"]): boolean => FIGURE_NAMES.some((name) => figures[name].verdict === verdict);
  const change = worstChange(facts);
  const sentences = [
    ...(silence ? [describeSilence(silence)] : []),
    ...(isDown(facts) ? [`${formatShare(figures.noAudio.value)} of turns got no audio.`] : []),
    ...(comparison ? describeDifferences(facts, comparison) : []),
    // Trouble in a part of the period can be lost in the figures of the whole.
    ...(change && !isWorse(facts) ? [`A change was found: ${changeTitle(change)}.`] : []),
  ];
  if (sentences.length > 0) return sentences.join(" ");
  if (!comparison) return "No calls in the period before to compare with.";
  if (has("no_clear_difference")) return "No significant difference from the period before.";
  return `${has("too_few_calls") ? "Too few calls" : "Nothing"} to compare with the period before.`;
}
