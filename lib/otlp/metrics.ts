// An OTLP metrics export as flat series, named as Prometheus would name them.
import { InputError } from "../base/errors";
import type { Attributes } from "../spans/span";
import { attributesIn, enumIn, isMessage, messagesIn, numberIn, textIn, timeUsIn, type Message } from "./fields";
import { parseJson } from "./json";
import { MetricsRequest } from "./metric-messages";
import { decodeMessage } from "./wire";

export interface MetricPoint {
  /** A distribution gives two points, whose names end in `_count` and `_sum`. */
  name: string;
  resource: Attributes;
  attributes: Attributes;
  /** 0 where none was sent. */
  atMs: number;
  startMs: number;
  value: number | null;
  isDelta: boolean;
  /** The series has ended. A Collector says so when a scrape fails, or no longer has it. */
  isStale: boolean;
}

/** Points with other names are skipped unread, so nothing in them can fail a request. */
export type Wanted = (name: string) => boolean;

const TEMPORALITIES = ["UNSPECIFIED", "DELTA", "CUMULATIVE"];
const NO_RECORDED_VALUE = 1;

export const decodeMetricsProtobuf = (body: Uint8Array, isWanted: Wanted): MetricPoint[] =>
  readMetrics(decodeMessage(MetricsRequest, body), isWanted);

export const decodeMetricsJson = (text: string, isWanted: Wanted): MetricPoint[] =>
  readMetrics(parseJson(text), isWanted);

/** A field in either spelling. Own keys only: a decoded message inherits a default for all that was not sent. */
function field(message: Message, name: string): unknown {
  const spellings = [name, name.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`)];
  return spellings.map((key) => (Object.hasOwn(message, key) ? message[key] : undefined)).find((v) => v !== undefined);
}

const listIn = (message: Message, name: string): Message[] => messagesIn(field(message, name), name);
const msIn = (point: Message, name: string): number => Math.floor((timeUsIn(field(point, name)) ?? 0) / 1000);

function readMetrics(request: unknown, isWanted: Wanted): MetricPoint[] {
  const isOther = (message: Message): boolean =>
    Object.keys(message).length > 0 && field(message, "resourceMetrics") === undefined;
  if (!isMessage(request) || isOther(request)) {
    throw new InputError("not an OTLP metrics export, which is an object with resourceMetrics");
  }
  return listIn(request, "resourceMetrics").flatMap((entry) => {
    const resource = isMessage(entry.resource) ? attributesIn(entry.resource.attributes) : {};
    return listIn(entry, "scopeMetrics")
      .flatMap((scope) => listIn(scope, "metrics"))
      .flatMap((metric) => readMetric(metric, resource, isWanted));
  });
}

function readMetric(metric: Message, resource: Attributes, isWanted: Wanted): MetricPoint[] {
  const series = (data: unknown, suffix: string, valueIn: (point: Message) => unknown): MetricPoint[] => {
    const name = textIn(metric.name) + suffix;
    if (!isMessage(data) || !isWanted(name)) return [];
    const isDelta = TEMPORALITIES[enumIn(field(data, "aggregationTemporality"), TEMPORALITIES)] === "DELTA";
    return listIn(data, "dataPoints").map((point) => ({
      name,
      resource,
      attributes: attributesIn(point.attributes),
      atMs: msIn(point, "timeUnixNano"),
      startMs: msIn(point, "startTimeUnixNano"),
      value: numberIn(valueIn(point)),
      isDelta,
      isStale: ((numberIn(point.flags) ?? 0) & NO_RECORDED_VALUE) !== 0,
    }));
  };
  const summary = field(metric, "summary");
  const distribution = field(metric, "histogram") ?? field(metric, "exponentialHistogram") ?? summary;
  // A count of 0 is not written, and neither is a summary's sum of 0. A histogram's sum is optional.
  const countIn = (point: Message): unknown => field(point, "count") ?? 0;
  const sumIn = (point: Message): unknown =>
    field(point, "sum") ?? (summary || numberIn(countIn(point)) === 0 ? 0 : null);
  return [
    ...series(
      field(metric, "gauge") ?? field(metric, "sum"),
      "",
      (point) => field(point, "asDouble") ?? field(point, "asInt"),
    ),
    ...series(distribution, "_count", countIn),
    ...series(distribution, "_sum", sumIn),
  ];
}
