import protobuf, { type Root } from "protobufjs";

const COMMON_MESSAGES = `
  message Resource { repeated KeyValue attributes = 1; }
  message KeyValue { optional string key = 1; optional AnyValue value = 2; }
  message AnyValue {
    optional string stringValue = 1;
    optional bool boolValue = 2;
    optional int64 intValue = 3;
    optional double doubleValue = 4;
    optional ArrayValue arrayValue = 5;
    optional KeyValueList kvlistValue = 6;
    optional bytes bytesValue = 7;
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
`;

/**
 * One signal's messages, beside those that all signals share. proto2 has the same wire format as OTLP's proto3, and
 * lets a string with broken UTF-8 through instead of failing its whole batch.
 */
export const parseMessages = (definitions: string): Root =>
  protobuf.parse(`syntax = "proto2"; ${COMMON_MESSAGES} ${definitions}`).root;
