import { InputError } from "../base/errors";
import { asUtf8 } from "../base/text-encoding";
import { readSavedJson } from "./forms";
import { dropNonNumbers, findLoggedSpans, hasConsoleSpans } from "./forms/console-log";
import { isConsoleSpan } from "./forms/python-console";
import { describeUnreadText } from "./forms/unread";
import { parseJson } from "./json";
import { jsonValues } from "./json-values";
import { decodeProtobuf, NotTracesError, RESOURCE_SPANS_TAG, type DecodedRequest } from "./request";

/** The spans in an unzipped file, a request at a time: OTLP as protobuf or JSON, or one of the saved forms. */
export function* requestsInFile(file: Buffer): Generator<DecodedRequest> {
  const bytes = asUtf8(file);
  let isStarted = false;
  try {
    for (const request of chooseReader(bytes)) {
      isStarted = true;
      yield request;
    }
  } catch (error) {
    const unread = error instanceof InputError && !isStarted && describeUnreadText(bytes);
    throw unread ? new NotTracesError(unread) : error;
  }
}

function chooseReader(bytes: Buffer): Generator<DecodedRequest> {
  const opening = bytes.toString("latin1", 0, 1024);
  // Protobuf starts with a newline byte, so the first character cannot tell the two apart. Control bytes can, but for
  // the escape that colours a log.
  // eslint-disable-next-line no-control-regex
  if (/[\x00-\x08\x0e-\x1a\x1c-\x1f]/.test(opening) && !/^\s*[[{]\s*[{"]\w{4}/.test(opening))
    return protobufRequests(bytes);
  if (hasConsoleSpans(bytes) && !isAllSpans(bytes)) return loggedRequests(bytes);
  if (/^\s*[[{]/.test(opening)) return jsonRequests(bytes);
  if (/\S/.test(opening)) throw new NotTracesError("text that is neither OTLP JSON nor protobuf (line 1)");
  if (bytes.length > opening.length) return jsonRequests(bytes);
  throw new NotTracesError("an empty file");
}

/** Console output with nothing else in it is JSON, which a tool such as jq may have laid out in any way. */
function isAllSpans(bytes: Buffer): boolean {
  try {
    for (const { text } of jsonValues(bytes)) if (![JSON.parse(text)].flat().every(isConsoleSpan)) return false;
    return true;
  } catch {
    return false;
  }
}

function* loggedRequests(bytes: Buffer): Generator<DecodedRequest> {
  let foundSpans = false;
  for (const { text, line } of findLoggedSpans(bytes)) {
    foundSpans = true;
    // A log starts and ends where it was cut, so a part of a span is no reason to refuse the rest.
    if (text === null) yield { spans: [], rejected: [`line ${line}, a span that is cut short`] };
    else yield inPlace(`line ${line}`, () => readSavedJson(parseJson(dropNonNumbers(text), line)));
  }
  if (!foundSpans) throw new NotTracesError("a log with trace ids, but no spans of Python's console exporter");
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
        yield inPlace(`line ${line}`, () => readSavedJson(request));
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
    const { rejected, trimmed, ...rest } = decode();
    const placed = (reason: string): string => `${place}, ${reason}`;
    return { ...rest, rejected: rejected.map(placed), ...(trimmed && { trimmed: trimmed.map(placed) }) };
  } catch (error) {
    const isBroken = error instanceof InputError && !(error instanceof NotTracesError);
    throw isBroken ? new InputError(`${place}: ${error.message}`) : error;
  }
}
