import { parseMessages } from "./common-messages";

// The fields of OTLP's metric messages that Turnscope reads. Of a distribution, that is its count and its sum.
const root = parseMessages(`
  message MetricsRequest { repeated ResourceMetrics resourceMetrics = 1; }
  message ResourceMetrics { optional Resource resource = 1; repeated ScopeMetrics scopeMetrics = 2; }
  message ScopeMetrics { repeated Metric metrics = 2; }
  message Metric {
    optional string name = 1;
    optional Numbers gauge = 5;
    optional Numbers sum = 7;
    optional Histogram histogram = 9;
    optional ExponentialHistogram exponentialHistogram = 10;
    optional Summary summary = 11;
  }
  message Numbers { repeated NumberPoint dataPoints = 1; optional int32 aggregationTemporality = 2; }
  message Histogram { repeated HistogramPoint dataPoints = 1; optional int32 aggregationTemporality = 2; }
  message ExponentialHistogram { repeated ExponentialPoint dataPoints = 1; optional int32 aggregationTemporality = 2; }
  message Summary { repeated SummaryPoint dataPoints = 1; }
  message NumberPoint {
    repeated KeyValue attributes = 7;
    optional fixed64 startTimeUnixNano = 2;
    optional fixed64 timeUnixNano = 3;
    optional double asDouble = 4;
    optional sfixed64 asInt = 6;
    optional uint32 flags = 8;
  }
  ${distributionPoint("HistogramPoint", 9, 10)}
  ${distributionPoint("ExponentialPoint", 1, 10)}
  ${distributionPoint("SummaryPoint", 7, 8)}

  message MetricsResponse { optional PartialSuccess partialSuccess = 1; }
  message PartialSuccess { optional int64 rejectedDataPoints = 1; optional string errorMessage = 2; }
`);

function distributionPoint(name: string, attributesField: number, flagsField: number): string {
  return `message ${name} {
    repeated KeyValue attributes = ${attributesField};
    optional fixed64 startTimeUnixNano = 2;
    optional fixed64 timeUnixNano = 3;
    optional fixed64 count = 4;
    optional double sum = 5;
    optional uint32 flags = ${flagsField};
  }`;
}

export const MetricsRequest = root.lookupType("MetricsRequest");
export const MetricsResponse = root.lookupType("MetricsResponse");
