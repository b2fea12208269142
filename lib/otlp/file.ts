import { InputError } from "../errors";
import { asUtf8 } from "../text-encoding";
import { parseJson } from "./json";
import { jsonValues } from "./json-values";
import { decodeProtobuf, NotTracesError, readRequest, RESOURCE_SPANS_TAG, type DecodedRequest } from "./request";

/** The export requests in an unzipped file: protobuf, length-prefixed protobuf, JSON or JSON Lines. */
export function* requestsInFile(file: Buffer): Generator<DecodedRequest> {
  const bytes = asUtf8(file);
  const opening = bytes.toString("latin1", 0, 1024);
  // Protobuf starts with a newline byte, so the first character cannot tell the two apart; control bytes can.
  // eslint-disable-next-line no-control-regex
  if (/[\x00-\x08\x0e-\x1f]/.test(opening) && !/^\s*[[{]\s*[{"]\w{4}/.test(opening)) yield* protobufRequests(bytes);
  else if (/^\s*[[{]/.test(opening)) yield* jsonRequests(bytes);
  else if (/\S/.test(opening)) throw new NotTracesError("text that is neither OTLP JSON nor protobuf (line 1)");
  else if (bytes.length > opening.length) yield* jsonRequests(bytes);
  else throw new NotTracesError("an empty file");
}

function* protobufRequests(bytes: Buffer): Generator<DecodedRequest> {
  // The OpenTelemetry Collector's file exporter puts a four-byte length before each request.
  const isFramed = bytes.length > 4 && (bytes[0] ?? 0) < RESOURCE_SPANS_TAG && bytes[4] === RESOURCE_SPANS_TAG;
  if (!isFramed) {
    if (bytes[0] !== RESOURCE_SPANS_TAG) throw new NotTracesError("binary data that is not OTLP protobuf (byte 0)");
    yield decodeProtobuf(bytes);
    return;
  }
  for (let offset = 0; offset < bytes.length;) {
    const end = offset + 4 > bytes.length ? Infinity : offset + 4 + bytes.readUInt32BE(offset);
    if (end > bytes.length) throw new InputError(`the request that starts at byte ${offset} is cut short`);
    yield inPlace(`the request at byte ${offset}`, () => decodeProtobuf(bytes.subarray(offset + 4, end)));
    offset = end;
  }
}

function* jsonRequests(bytes: Buffer): Generator<DecodedRequest> {
  let other: NotTracesError | undefined;
  let foundTraces = false;
  for (const { text, line } of jsonValues(bytes)) {
    const value = parseJson(text, line);
    for (const request of Array.isArray(value) ? (value as unknown[]) : [value]) {
      try {
        yield inPlace(`line ${line}`, () => readRequest(request));
        foundTraces = true;
      } catch (error) {
        if (!(error instanceof NotTracesError)) throw error;
        // One file exporter may write metrics and logs between the traces; anything else there is a fault.
        if (foundTraces && !error.message.startsWith("OTLP")) throw new InputError(`line ${line}: ${error.message}`);
        other ??= error;
      }
    }
  }
  if (!foundTraces) throw other ?? new NotTracesError("an empty file");
}

function inPlace(place: string, decode: () => DecodedRequest): DecodedRequest {
  try {
    const { spans, rejected, trimmed } = decode();
    const placed = (reason: string): string => `${place}, ${reason}`;
    return { spans, rejected: rejected.map(placed), ...(trimmed && { trimmed: trimmed.map(placed) }) };
  } catch (error) {
    const isBroken = error instanceof InputError && !(error instanceof NotTracesError);
    throw isBroken ? new InputError(`${place}: ${error.message}`) : error;
  }
}
