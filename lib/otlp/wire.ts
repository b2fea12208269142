// Looks over a request's bytes without building anything from them.
import protobuf, { type Type } from "protobufjs";
import { InputError, messageOf } from "../base/errors";
import { LIMITS } from "../limits";

const LENGTH_DELIMITED = 2;

/** Up to any damage, and no further than just past the limit. */
function protobufFields(body: Uint8Array, root: Type): number {
  const reader = protobuf.Reader.create(body);
  let fields = 0;
  const walk = (type: Type, end: number): void => {
    while (reader.pos < end && fields++ < LIMITS.fieldsPerRequest) {
      const tag = reader.uint32();
      const inner = (tag & 7) === LENGTH_DELIMITED ? type.fieldsById[tag >>> 3]?.resolvedType : undefined;
      if (inner instanceof protobuf.Type) walk(inner, reader.uint32() + reader.pos);
      else reader.skipType(tag & 7);
    }
  };
  try {
    root.root.resolveAll();
    walk(root, body.length);
  } catch {
    // Decoding will say what is broken.
  }
  return fields;
}

export function decodeMessage(type: Type, body: Uint8Array): unknown {
  const reader = protobuf.Reader.create(body);
  try {
    return type.decode(reader);
  } catch (error) {
    throw new InputError(`broken OTLP protobuf near byte ${Math.min(reader.pos, body.length)}: ${messageOf(error)}`);
  }
}

/** Infinity if it does not end within these bytes. */
export function endOfFirstField(bytes: Uint8Array): number {
  const reader = protobuf.Reader.create(bytes);
  try {
    return reader.skipType(reader.uint32() & 7).pos;
  } catch {
    return Infinity;
  }
}

const [QUOTE, COMMA, BRACKET, BACKSLASH, BRACE] = [0x22, 0x2c, 0x5b, 0x5c, 0x7b];

function jsonFields(body: Uint8Array): number {
  let [fields, inString] = [0, false];
  for (let offset = 0; offset < body.length && fields <= LIMITS.fieldsPerRequest; offset++) {
    const byte = body[offset];
    if (byte === QUOTE) inString = !inString;
    else if (byte === BACKSLASH) offset++;
    else if (!inString && (byte === COMMA || byte === BRACE || byte === BRACKET)) fields++;
  }
  return fields;
}

/** `format` is the protobuf message that the body holds, or JSON. */
export function hasTooManyFields(body: Uint8Array, format: Type | "json"): boolean {
  const most = LIMITS.fieldsPerRequest;
  return body.length > most && (format === "json" ? jsonFields(body) : protobufFields(body, format)) > most;
}
