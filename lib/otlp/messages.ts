import { parseMessages } from "./common-messages";

// The fields of OTLP's trace messages that Turnscope reads or writes; the rest are skipped when decoding.
const root = parseMessages(`
  message ExportRequest { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans {
    optional Resource resource = 1;
    repeated ScopeSpans scopeSpans = 2;
    repeated ScopeSpans instrumentationLibrarySpans = 1000;
  }
  message ScopeSpans { optional Scope scope = 1; repeated Span spans = 2; }
  message Scope { optional string name = 1; }
  message Span {
    optional bytes traceId = 1;
    optional bytes spanId = 2;
    optional bytes parentSpanId = 4;
    optional string name = 5;
    optional int32 kind = 6;
    optional fixed64 startTimeUnixNano = 7;
    optional fixed64 endTimeUnixNano = 8;
    repeated KeyValue attributes = 9;
    optional uint32 droppedAttributesCount = 10;
    repeated Event events = 11;
    optional uint32 droppedEventsCount = 12;
    optional SpanStatus status = 15;
  }
  message Event { optional fixed64 timeUnixNano = 1; optional string name = 2; repeated KeyValue attributes = 3; }
  message SpanStatus { optional int32 code = 3; }

  // The same request, as far as it takes to count its spans.
  message RequestOutline { repeated ResourceOutline resourceSpans = 1; }
  message ResourceOutline { repeated ScopeOutline scopeSpans = 2; }
  message ScopeOutline { repeated bytes spans = 2; }

  message ExportResponse { optional PartialSuccess partialSuccess = 1; }
  message PartialSuccess { optional int64 rejectedSpans = 1; optional string errorMessage = 2; }
  message RpcStatus { optional int32 code = 1; optional string message = 2; repeated Any details = 3; }
  message Any { optional string typeUrl = 1; optional bytes value = 2; }
  message RetryInfo { optional Duration retryDelay = 1; }
  message Duration { optional int64 seconds = 1; }
`);

export const ExportRequest = root.lookupType("ExportRequest");
export const RequestOutline = root.lookupType("RequestOutline");
export const ExportResponse = root.lookupType("ExportResponse");
export const RpcStatus = root.lookupType("RpcStatus");
export const RetryInfo = root.lookupType("RetryInfo");
