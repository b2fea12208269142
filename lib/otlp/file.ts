import { InputError } from "../base/errors";
import { MIB } from "../limits";
import { FileInput, MORE } from "./file-input";
import { readSavedJson } from "./forms";
import { dropNonNumbers, findLoggedSpans, hasConsoleSpans } from "./forms/console-log";
import { isConsoleSpan } from "./forms/python-console";
import { describeUnreadText } from "./forms/unread";
import { parseJson } from "./json";
import { jsonValues } from "./json-values";
import { decodeProtobuf, RESOURCE_SPANS_TAG } from "./protobuf";
import { NotTracesError, type DecodedRequest } from "./request";
import { endOfFirstField } from "./wire";

export const EMPTY_FILE = "an empty file";

type Requests = Generator<DecodedRequest | typeof MORE>;

/** The spans in an unzipped file, a request at a time: OTLP as protobuf or JSON, or one of the saved forms. */
export function* requestsInFile(file: Buffer): Generator<DecodedRequest> {
  for (const request of readRequests(new FileInput().add(file, true))) if (request !== MORE) yield request;
}

/** The same, holding only a piece of the file at a time. Its form is told from the first. */
export async function* requestsInStream(
  chunks: AsyncIterator<Buffer>,
  pieceBytes?: number,
): AsyncGenerator<DecodedRequest> {
  const input = new FileInput();
  await input.fill(chunks, pieceBytes);
  for (const request of readRequests(input)) {
    if (request === MORE) await input.fill(chunks, pieceBytes);
    else yield request;
  }
}

function* readRequests(input: FileInput): Requests {
  const opening = Buffer.from(input.bytes.subarray(0, MIB));
  let isStarted = false;
  try {
    for (const request of chooseReader(input)) {
      isStarted ||= request !== MORE;
      yield request;
    }
  } catch (error) {
    const unread = error instanceof InputError && !isStarted && describeUnreadText(opening);
    throw unread ? new NotTracesError(unread) : error;
  }
}

function chooseReader(input: FileInput): Requests {
  const { bytes, hasEnded } = input;
  const opening = bytes.toString("latin1", 0, 1024);
  // Protobuf starts with a newline byte, so the first character cannot tell the two apart. Control bytes can, but for
  // the escape that colours a log.
  // eslint-disable-next-line no-control-regex
  if (/[\x00-\x08\x0e-\x1a\x1c-\x1f]/.test(opening) && !/^\s*[[{]\s*[{"]\w{4}/.test(opening))
    return protobufRequests(input);
  if (hasConsoleSpans(bytes) && !isAllSpans(input)) return loggedRequests(input);
  if (/^\s*[[{]/.test(opening)) return jsonRequests(input);
  // A long log may have its first span further on.
  if (/\S/.test(opening) && !hasEnded) return loggedRequests(input);
  if (/\S/.test(opening)) throw new NotTracesError("text that is neither OTLP JSON nor protobuf (line 1)");
  if (bytes.length > opening.length) return jsonRequests(input);
  throw new NotTracesError(EMPTY_FILE);
}

/** Console output with nothing else in it is JSON, which a tool such as jq may have laid out in any way. */
function isAllSpans({ bytes, hasEnded }: FileInput): boolean {
  try {
    for (const value of jsonValues(new FileInput().add(bytes, hasEnded))) {
      if (value === MORE) break;
      if (![JSON.parse(value.text)].flat().every(isConsoleSpan)) return false;
    }
    return true;
  } catch {
    return false;
  }
}

function* loggedRequests(input: FileInput): Requests {
  let foundSpans = false;
  for (const found of findLoggedSpans(input)) {
    if (found === MORE) {
      yield MORE;
      continue;
    }
    const { text, line } = found;
    foundSpans = true;
    // A log starts and ends where it was cut, so a part of a span is no reason to refuse the rest.
    if (text === null) yield { spans: [], rejected: [`line ${line}, a span that is cut short`] };
    else yield inPlace(`line ${line}`, () => readSavedJson(parseJson(dropNonNumbers(text), line)));
  }
  if (!foundSpans) throw new NotTracesError("a log with no spans of Python's console exporter");
}

function* protobufRequests(input: FileInput): Requests {
  const [first = 0, , , , fifth] = input.bytes;
  // The OpenTelemetry Collector's file exporter puts a four-byte length before each request.
  const isFramed = first < RESOURCE_SPANS_TAG && fifth === RESOURCE_SPANS_TAG;
  if (!isFramed && first !== RESOURCE_SPANS_TAG)
    throw new NotTracesError("binary data that is not OTLP protobuf (byte 0). If it is text, save it as UTF-8");
  while (input.bytes.length > 0 || !input.hasEnded) {
    const { bytes, offset, hasEnded } = input;
    const endOfFrame = 4 + (bytes.length < 4 ? Infinity : bytes.readUInt32BE());
    // Joined requests are one request, which a large file gives a resource at a time.
    const end = isFramed ? endOfFrame : hasEnded && offset === 0 ? bytes.length : endOfFirstField(bytes);
    if (end > bytes.length) {
      if (hasEnded) throw new InputError(`the request that starts at byte ${offset} is cut short`);
      yield MORE;
      continue;
    }
    const decode = (): DecodedRequest => decodeProtobuf(bytes.subarray(isFramed ? 4 : 0, end));
    yield isFramed || offset > 0 ? inPlace(`the request at byte ${offset}`, decode) : decode();
    input.drop(end);
  }
}

function* jsonRequests(input: FileInput): Requests {
  let other: NotTracesError | undefined;
  let foundTraces = false;
  for (const found of jsonValues(input)) {
    if (found === MORE) {
      yield MORE;
      continue;
    }
    const { text, line } = found;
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
  if (!foundTraces) throw other ?? new NotTracesError(EMPTY_FILE);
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
