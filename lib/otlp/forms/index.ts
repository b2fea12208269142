// The JSON that tracing systems save. Each form is rewritten as OTLP, so that one decoder checks them all.
import { isMessage, type Message } from "../fields";
import { NotTracesError, readRequest, type DecodedRequest } from "../request";
import { convertGrafanaDownload, isGrafanaDownload } from "./grafana";
import { convertJaegerReply, convertJaegerResult, convertJaegerTrace, isJaegerReply, isJaegerTrace } from "./jaeger";
import { readPlatformReports } from "./platform-reports";
import { convertConsoleSpan, isConsoleSpan } from "./python-console";
import { describeUnreadJson } from "./unread";

const PARTIAL = "Tempo returned only a part of this trace, so turns may be missing. Raise its max_bytes_per_trace.";

export function readSavedJson(value: unknown): DecodedRequest {
  if (isOtlp(value)) return readRequest(isGrafanaDownload(value) ? convertGrafanaDownload(value) : value);
  if (isMessage(value)) {
    const { trace, result, status } = value;
    if (isOtlp(result)) return readRequest(convertJaegerResult(result));
    if (isOtlp(trace)) return { ...readRequest(trace), ...(status === "PARTIAL" && { notice: PARTIAL }) };
    if (isJaegerReply(value)) return readConverted(convertJaegerReply(value));
    if (isFinchvoxSpan(value)) return readConverted(convertFinchvoxSpan(value));
    const reports = readPlatformReports(value);
    if (reports) return reports;
  }
  if (isJaegerTrace(value)) return readConverted(convertJaegerTrace(value));
  if (isConsoleSpan(value)) return readConverted(convertConsoleSpan(value));
  const unread = describeUnreadJson(value);
  if (unread) throw new NotTracesError(unread);
  return readRequest(value);
}

const isOtlp = (value: unknown): value is Message =>
  isMessage(value) && (value.resourceSpans ?? value.resource_spans ?? value.batches) !== undefined;

/** Finchvox writes a line for each OTLP span, with its resource and scope inside it. */
const isFinchvoxSpan = (value: Message): boolean => "trace_id" in value && "start_time_unix_nano" in value;

const convertFinchvoxSpan = (span: Message): Message => ({
  resourceSpans: [{ resource: span.resource, scopeSpans: [{ scope: span.instrumentation_scope, spans: [span] }] }],
});

/** A place in the OTLP that was made from a file would mean nothing to its reader. */
function readConverted(request: Message): DecodedRequest {
  const { spans, rejected, trimmed } = readRequest(request);
  const unplaced = (reason: string): string => reason.replace(/^resourceSpans\S+/, "a span, read as OTLP");
  return { spans, rejected: rejected.map(unplaced), ...(trimmed && { trimmed: trimmed.map(unplaced) }) };
}
