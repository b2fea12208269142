// Reads the span that a hosted platform's report was stored as. `lib/platforms/` writes it.
import { ATTRIBUTE } from "../../kit/convention";
import { isPresent, sum } from "../base/collections";
import { MODEL_FIELDS, REPORTED_STAGES, reportedTurnSchema, type ReportedTurn } from "../platforms/call-report";
import type { Platform } from "../platforms/platform";
import { compareText, labelAt, numberAt, serviceOf, startMs, type Span } from "../spans/span";
import type { SpanTree } from "../spans/span-tree";
import { blankTurn, TOLERANCE_MS, type Overlap, type TimelineTurn, type Wait } from "../turns/timeline";
import { PROVIDER_STAGES } from "../turns/turn";
import { plausibleMs } from "./durations";
import type { CallTotals, Source } from "./source";

export const REPORT_SPAN = "turnscope.call_report";
export const reportKey = (name: string): string => `report.${name}`;
export const REPORT = {
  ...{ platform: reportKey("platform"), detail: reportKey("detail"), billedUsd: reportKey("billed_usd") },
  ...{ agentId: reportKey("agent_id"), agentName: reportKey("agent_name") },
  requestsOf: (stage: string): string => reportKey(`${stage}_requests_ms`),
};
/** Always a lookup key, whatever the configuration says. */
export const CALLER_NUMBER = reportKey("caller_phone");

/** The fullest, and else one that came under a configured name rather than from a file. */
function bestReport(tree: SpanTree): Span | undefined {
  const rank = (span: Span): number =>
    2 * (numberAt(span.attributes, REPORT.detail) ?? 0) + Number(serviceOf(span) !== span.attributes[REPORT.platform]);
  return tree.named(REPORT_SPAN).toSorted((a, b) => rank(b) - rank(a) || compareText(a.spanId, b.spanId))[0];
}

/** One after another from the end of speech, since only their lengths are reported. */
function waitsOf(turn: ReportedTurn, speechEnd: number): Wait[] {
  let from = speechEnd;
  return REPORTED_STAGES.flatMap((stage): Wait[] => {
    const [start, end] = [from, (from += turn[stage] ?? 0)];
    if (turn[stage] === undefined || stage === "endpointing" || stage === "chunking") return [];
    const [label = null, provider = null] = stage === "tool" ? [] : [turn[`${stage}Model`], turn[`${stage}Provider`]];
    const unknown = { spanId: null, queueMs: null, engine: null, usage: { inputTokens: null, cachedTokens: null } };
    return [{ ...unknown, stage, from: start, until: end, end, abandoned: false, failed: false, label, provider }];
  });
}

function overlapsOf({ bargeIns = 0, backchannels = 0 }: ReportedTurn, audioAt: number | null): Overlap[] {
  const untimed = { start: null, end: null, words: null, detected: null, stopped: null, resumed: null, audioEnd: null };
  return [
    ...Array.from({ length: bargeIns }, () => ({ ...untimed, stoppedAgent: true })),
    ...Array.from({ length: backchannels }, () => ({ ...untimed, start: audioAt, end: audioAt, stoppedAgent: false })),
  ];
}

function timelineOf(turn: ReportedTurn, index: number, span: Span, { label }: Platform): TimelineTurn {
  const at = (ms: number | undefined): number | null => (ms === undefined ? null : startMs(span) + Math.round(ms));
  const [speechEnd, firstAudio, start] = [at(turn.speechEnd), at(turn.firstAudio), at(turn.start) ?? 0];
  const stages = REPORTED_STAGES.filter((stage) => turn[stage] !== undefined);
  const fits = sum(stages.map((stage) => turn[stage] ?? 0)) <= (firstAudio ?? 0) - (speechEnd ?? 0) + TOLERANCE_MS;
  const labels = {
    agent: labelAt(span.attributes, REPORT.agentId),
    agentName: labelAt(span.attributes, REPORT.agentName),
  };
  const dimensions = [...Object.entries(labels), ...MODEL_FIELDS.map((name) => [name, turn[name]] as const)];
  return {
    ...blankTurn(span, turn.isUsers ? "user" : "agent"),
    ...{ index, start, speechStart: at(turn.speechStart), speechEnd, firstAudio, lastAudio: at(turn.lastAudio) },
    key: `ee${index.toString(16).padStart(14, "0")}`,
    closedAt: turn.isAnswered ? (at(turn.lastAudio) ?? firstAudio ?? start) : at(turn.nextSound),
    answered: turn.isAnswered,
    committed: speechEnd === null || turn.endpointing === undefined ? null : speechEnd + turn.endpointing,
    waits: speechEnd === null ? [] : waitsOf(turn, speechEnd),
    // Stages that add up to more than the wait ran side by side, and there is no telling how.
    reported: { stages: fits ? stages : [], isApproximate: turn.isApproximate, nextSound: at(turn.nextSound) },
    unmeasured: `${label} reported no latency for this answer.`,
    overlaps: overlapsOf(turn, firstAudio ?? start),
    observes: [
      ...(turn.bargeIns === undefined ? [] : ["barge_in" as const]),
      ...(turn.backchannels === undefined ? [] : ["backchannel" as const]),
    ],
    dimensions: Object.fromEntries(dimensions.flatMap(([name, value]) => (value ? [[name, value]] : []))),
  };
}

function totalsIn({ attributes }: Span): CallTotals {
  const billedUsd = numberAt(attributes, REPORT.billedUsd);
  const requests = PROVIDER_STAGES.map((stage) => {
    const values = [attributes[REPORT.requestsOf(stage)] ?? []].flat();
    return [stage, values.map((ms) => plausibleMs(Math.round(Number(ms)))).filter(isPresent)] as const;
  });
  return {
    billedUsd: billedUsd !== null && billedUsd >= 0 && billedUsd < 1e6 ? billedUsd : null,
    requestsMs: Object.fromEntries(requests.filter(([, values]) => values.length > 0)),
  };
}

export const reportsOf = (platform: Platform): Source => ({
  name: platform.type,
  recognises: ({ name, attributes }) => name === REPORT_SPAN && attributes[REPORT.platform] === platform.type,
  keptStrings: [
    ...[REPORT.platform, REPORT.agentId, REPORT.agentName, ATTRIBUTE.endReason],
    ...[...MODEL_FIELDS.map(reportKey), ...PROVIDER_STAGES.map(REPORT.requestsOf)],
  ],
  keepsNumber: (key) => key.startsWith(reportKey("")) && key !== CALLER_NUMBER,
  callSpanName: REPORT_SPAN,
  turnSpanName: REPORT_SPAN,
  comesAfterCall: true,
  conversationIdKeys: [ATTRIBUTE.conversationId],
  callOf: () => null,
  read(tree) {
    const span = bestReport(tree);
    if (!span) return [];
    const turns = span.events.flatMap(({ attributes }) => {
      const fields = Object.entries(attributes).map(([key, value]) => [key.slice(reportKey("").length), value]);
      return reportedTurnSchema.safeParse(Object.fromEntries(fields)).data ?? [];
    });
    const timelines = turns
      .sort((a, b) => a.start - b.start)
      .map((turn, index) => timelineOf(turn, index, span, platform));
    const last = timelines.at(-1);
    if (span.failed && last?.answered === false)
      last.failure = labelAt(span.attributes, ATTRIBUTE.endReason) ?? "error";
    return timelines;
  },
  totalsOf(tree) {
    const span = bestReport(tree);
    return span && totalsIn(span);
  },
});
