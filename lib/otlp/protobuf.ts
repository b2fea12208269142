// Apart from request.ts, which the dashboard loads: protobufjs runs WebAssembly, and the pages' policy forbids that.
import { sum } from "../base/collections";
import { ExportRequest, RequestOutline } from "./messages";
import { NotTracesError, readRequest, type DecodedRequest } from "./request";
import { decodeMessage } from "./wire";

export const RESOURCE_SPANS_TAG = 0x0a;

export function decodeProtobuf(body: Uint8Array, mostSpans?: number): DecodedRequest {
  const decoded = readRequest(decodeMessage(ExportRequest, body), mostSpans);
  if (body.length > 0 && body[0] !== RESOURCE_SPANS_TAG && decoded.spans.length + decoded.rejected.length === 0) {
    throw new NotTracesError("protobuf, but not an OTLP trace export");
  }
  return decoded;
}

export function countProtobufSpans(body: Uint8Array): number {
  const outline = decodeMessage(RequestOutline, body) as { resourceSpans: { scopeSpans: { spans: unknown[] }[] }[] };
  return sum(outline.resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.map(({ spans }) => spans.length)));
}
