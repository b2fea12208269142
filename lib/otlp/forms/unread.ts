// Forms that are known and not read. Most have lost the types or the times that turns are read from.
import { isMessage, type Message } from "../fields";

const SEND_OTLP =
  "To get OTLP, add an OTLP exporter to the agent and point it at Turnscope, or at an OpenTelemetry Collector with the file exporter";

interface JsonForm {
  name: string;
  /** Each entry is a set of keys that only this form has together. */
  keys: string[][];
  advice?: string;
}

const JSON_FORMS: JsonForm[] = [
  {
    name: "Zipkin's JSON",
    keys: [
      ["traceId", "id", "localEndpoint"],
      ["traceId", "id", "timestamp", "duration"],
    ],
    advice: `Zipkin keeps every attribute as text. ${SEND_OTLP}`,
  },
  {
    name: "a Langfuse export",
    keys: [["observations"], ["traceId", "parentObservationId"], ["trace_id", "parent_observation_id"], ["htmlPath"]],
  },
  {
    name: "a Phoenix export",
    keys: [["context.span_id"], ["context", "span_kind"], ["attributes.openinference.span.kind"]],
  },
  { name: "a LangSmith export", keys: [["run_type", "trace_id"]] },
  { name: "a Honeycomb export", keys: [["trace.trace_id"], ["trace.span_id"]] },
  {
    name: "a Datadog export",
    keys: [
      ["trace_id", "span_id", "resource_name"],
      ["trace_id", "span_id", "meta"],
      ["trace_id", "span_id", "service", "resource"],
      ["root_id", "spans"],
    ],
  },
  { name: "an AWS X-Ray export", keys: [["Segments"], ["Traces", "UnprocessedTraceIds"]] },
  {
    name: "the output of Go's stdout exporter",
    keys: [["SpanContext", "StartTime"]],
  },
  {
    name: "the result of a search in Tempo",
    keys: [["traceID", "rootServiceName"]],
    advice: "It only lists traces. Save each as OTLP from Tempo's /api/v2/traces/TRACE_ID",
  },
  {
    name: "Grafana's data frames",
    keys: [["schema", "data"], ["frames"]],
    advice: "Save the trace as OTLP from Tempo's /api/v2/traces/TRACE_ID, or with Export in Grafana's trace view",
  },
];

/** Where an API's reply puts its records. */
const WRAPPERS = ["data", "trace", "traces", "spans", "attributes", "message", "call"];

export function describeUnreadJson(value: unknown, depth = 4): string | null {
  if (depth === 0) return null;
  if (Array.isArray(value)) return describeUnreadJson(value[0], depth - 1);
  if (!isMessage(value)) return null;
  const record: Message = value;
  const form = JSON_FORMS.find(({ keys }) => keys.some((together) => together.every((key) => key in record)));
  if (form) return describe(form);
  return WRAPPERS.map((key) => describeUnreadJson(record[key], depth - 1)).find(Boolean) ?? null;
}

const TEXT_FORMS = [
  { name: "the output of Node's console exporter", pattern: /\btraceId: (\S{5})?'[0-9a-f]{32}'/ },
  {
    name: "the output of the Collector's debug exporter",
    pattern: /\bTrace ID {2,}: [0-9a-f]{32}/,
    advice: "To get OTLP, add the file exporter to the same pipeline",
  },
  {
    name: "the output of Python's console exporter, quoted inside another log",
    pattern: /(\\"|"")trace_id(\\"|""): (\\"|"")0x[0-9a-f]{32}/,
    advice: "Save the plain lines, as docker logs or kubectl logs prints them, or send OTLP to Turnscope",
  },
  { name: "a Phoenix export", pattern: /^[^\n{]*\bcontext\.span_id\b/ },
  { name: "a Honeycomb export", pattern: /^[^\n{]*\btrace\.(trace|span)_id\b/ },
  { name: "a Langfuse export", pattern: /^[^\n{]*\b(parentObservationId|bookmarked)\b/ },
  { name: "a Parquet file, as Phoenix saves", pattern: /^PAR1/ },
  { name: "a tar file", pattern: /^.{257}ustar/s, advice: "Unpack it, and give the folder of OTLP files" },
];

export function describeUnreadText(bytes: Buffer): string | null {
  const opening = bytes.toString("latin1", 0, 2 ** 20);
  const form = TEXT_FORMS.find(({ pattern }) => pattern.test(opening));
  return form ? describe(form) : null;
}

const describe = ({ name, advice = SEND_OTLP }: Pick<JsonForm, "name" | "advice">): string =>
  `${name}, which Turnscope does not read. ${advice}.`;
