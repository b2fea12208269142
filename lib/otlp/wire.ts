// Looks over a request's bytes without building anything from them.
import protobuf, { type Type } from "protobufjs";
import { InputError, messageOf } from "../base/errors";
import { LIMITS } from "../limits";

const LENGTH_DELIMITED = 2;
/** Just short of where protobufjs gives up on a whole request, and far past the nesting that is read. */
const DEEPEST_MESSAGE = 90;
/** Field 15, which none of the messages that can nest has. */
const UNKNOWN_TAG = (15 << 3) | LENGTH_DELIMITED;
const MORE_BYTES_FOLLOW = 0x80;

/** The number of fields, up to any damage, and where those start that lie too deep. */
function survey(body: Uint8Array, root: Type, mostFields = Infinity): { fields: number; tooDeepAt: number[] } {
  const reader = protobuf.Reader.create(body);
  const found = { fields: 0, tooDeepAt: [] as number[] };
  const walk = (type: Type, end: number, depth: number): void => {
    while (reader.pos < end && found.fields++ < mostFields) {
      const offset = reader.pos;
      const tag = reader.uint32();
      const inner = (tag & 7) === LENGTH_DELIMITED ? type.fieldsById[tag >>> 3]?.resolvedType : undefined;
      const isMessage = inner instanceof protobuf.Type;
      if (isMessage && depth < DEEPEST_MESSAGE) {
        const length = reader.uint32();
        walk(inner, reader.pos + length, depth + 1);
        continue;
      }
      if (isMessage) found.tooDeepAt.push(offset);
      reader.skipType(tag & 7);
    }
  };
  try {
    root.root.resolveAll();
    walk(root, body.length, 0);
  } catch {
    // Decoding will say what is broken.
  }
  return found;
}

/** One value that is nested too deeply to decode is passed over, and does not cost the rest of the request. */
export function decodeMessage(type: Type, body: Uint8Array): unknown {
  const reader = protobuf.Reader.create(body);
  try {
    return type.decode(reader);
  } catch (error) {
    const { tooDeepAt } = survey(body, type);
    if (tooDeepAt.length === 0)
      throw new InputError(`broken OTLP protobuf near byte ${Math.min(reader.pos, body.length)}: ${messageOf(error)}`);
    const pruned = Buffer.from(body);
    for (const offset of tooDeepAt) pruned[offset] = ((body[offset] ?? 0) & MORE_BYTES_FOLLOW) | UNKNOWN_TAG;
    return decodeMessage(type, pruned);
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
  return body.length > most && (format === "json" ? jsonFields(body) : survey(body, format, most).fields) > most;
}
