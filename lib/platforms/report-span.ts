// A report is stored as one span, with an event for each turn, so that a fuller report of a call replaces it whole.
import { createHash } from "node:crypto";
import { ATTRIBUTE } from "../../kit/convention";
import { isPresent } from "../base/collections";
import { InputError } from "../base/errors";
import { CALLER_NUMBER, REPORT, REPORT_SPAN, reportKey } from "../sources/platform-report";
import { maskLabel } from "../spans/masking";
import type { Attributes, AttributeValue, Span } from "../spans/span";
import { reportedTurnSchema, type CallReport } from "./call-report";
import { parseAs, type Platform } from "./platform";

const LONGEST_END_REASON = 80;
/** A start outside these years was given in another unit. */
const PLAUSIBLE_MS = { from: Date.UTC(2000, 0), to: Date.UTC(2200, 0) };

const hashOf = (value: unknown, digits: number): string =>
  createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, digits);

const given = (values: Record<string, AttributeValue | null | undefined>, keyOf = (key: string) => key): Attributes =>
  Object.fromEntries(
    Object.entries(values).flatMap(([key, value]) => (isPresent(value) && value !== "" ? [[keyOf(key), value]] : [])),
  );

export function reportSpan({ type, label }: Platform, report: CallReport, service = type): Span {
  const { id, startMs, endMs, failed, requestsMs = {} } = report;
  if (startMs < PLAUSIBLE_MS.from || startMs > PLAUSIBLE_MS.to)
    throw new InputError(
      `The ${label} call ${id} starts at an impossible time. Is it in the unit that ${label} sends?`,
    );
  // A call that fails leaves its caller with no audio, even one who had not spoken again.
  const isOwed = failed && report.turns.at(-1)?.isAnswered !== false;
  const start = Math.max(endMs - startMs, ...report.turns.map((turn) => turn.start + 1));
  const turns = isOwed
    ? [...report.turns, { start, isUsers: true, isAnswered: false, isApproximate: true }]
    : report.turns;
  const events = turns.map((turn) => ({
    name: "turn",
    timeUs: 1000 * Math.round(startMs + turn.start),
    attributes: given(parseAs(`A turn of the ${label} call ${id}`, reportedTurnSchema, turn), reportKey),
  }));
  const attributes = given({
    [ATTRIBUTE.conversationId]: id,
    [REPORT.platform]: type,
    [REPORT.detail]: report.detail,
    [REPORT.agentId]: report.agentId,
    [REPORT.agentName]: report.agentName,
    [REPORT.billedUsd]: report.billedUsd,
    [ATTRIBUTE.endReason]: report.endReason && maskLabel(report.endReason).slice(0, LONGEST_END_REASON),
    ...given(requestsMs, REPORT.requestsOf),
  });
  const resource = given({
    "service.name": service,
    "service.version": report.version,
    "deployment.environment.name": report.environment,
  });
  return {
    ...{ traceId: hashOf([type, id], 32), spanId: hashOf([attributes, events, resource], 16), parentId: null },
    ...{ name: REPORT_SPAN, scope: "turnscope", kind: 1, failed, resource, events, removed: {}, droppedBySender: 0 },
    startUs: 1000 * Math.round(startMs),
    endUs: 1000 * Math.round(Math.max(endMs, startMs)),
    attributes: { ...attributes, ...given({ [CALLER_NUMBER]: report.callerNumber }) },
  };
}
