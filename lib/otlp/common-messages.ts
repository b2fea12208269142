import protobuf, { type Root } from "protobufjs";
import { LIMITS } from "../limits";

const SCALARS = `optional string stringValue = 1; optional bool boolValue = 2; optional int64 intValue = 3;
  optional double doubleValue = 4; optional bytes bytesValue = 7;`;

/** OTLP's values nest without end, and protobufjs would give up on the whole request. These stop where reading does. */
const attributeAt = (depth: number): string => `
  message KeyValue${depth || ""} { optional string key = 1; optional AnyValue${depth} value = 2; }
  message AnyValue${depth} { ${SCALARS} optional ArrayValue arrayValue = 5; optional KeyValueList${depth} kvlistValue = 6; }
  message KeyValueList${depth} { ${depth < LIMITS.nesting ? `repeated KeyValue${depth + 1} values = 1;` : ""} }`;

const COMMON_MESSAGES = `
  message Resource { repeated KeyValue attributes = 1; }
  message ArrayValue { repeated Scalar values = 1; }
  message Scalar { ${SCALARS} }
  ${Array.from({ length: LIMITS.nesting + 1 }, (_, depth) => attributeAt(depth)).join("")}
`;

/**
 * One signal's messages, beside those that all signals share. proto2 has the same wire format as OTLP's proto3, and
 * lets a string with broken UTF-8 through instead of failing its whole batch.
 */
export const parseMessages = (definitions: string): Root =>
  protobuf.parse(`syntax = "proto2"; ${COMMON_MESSAGES} ${definitions}`).root;
