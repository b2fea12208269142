// From the bytes of an export request to rows without content. It holds no state, so any thread can do it.
import { hashWith } from "../../db/spans/lookup-secrets";
import { encodeRows, type SpanRows } from "../../db/spans/rows";
import { messageOf } from "../../lib/base/errors";
import { LIMITS, MIB, TooLargeError } from "../../lib/limits";
import { ExportRequest } from "../../lib/otlp/messages";
import { countProtobufSpans, decodeProtobuf } from "../../lib/otlp/protobuf";
import { decodeJson, type DecodedRequest } from "../../lib/otlp/request";
import { usableIn } from "../../lib/otlp/usable";
import { contentFilter, type ContentSettings } from "../../lib/spans/content";
import type { Attributes, Span } from "../../lib/spans/span";
import { isSimulated } from "../../lib/turns/dimensions";
import type { Refusal } from "./refusal";
import { refusalOfFields, tooLarge } from "./request-memory";
import { newestBySender, type SenderTime } from "./skew-detector";

export interface DecoderSettings extends ContentSettings {
  lookupSecret?: string;
}

/** How many spans had a fault, and the first one's. */
export interface Faults {
  count: number;
  first: string | undefined;
}

export interface Decoded {
  real: SpanRows;
  simulated: SpanRows;
  rejected: Faults;
  trimmed: Faults;
  senders: SenderTime[];
}

export interface Decoder {
  /** With a `refusal`, the spans are only counted. */
  decode(body: Uint8Array, isProtobuf: boolean, refusal?: Refusal): Decoded | (Refusal & { spans?: number });
}

const REPEATS = tooLarge(
  `has resources of over ${LIMITS.repeatedBytesPerRequest / MIB} MiB, counting each once for every span`,
);

function repeatedBytes(spans: readonly Span[]): number {
  const sizes = new Map<Attributes, number>();
  let bytes = 0;
  for (const { resource, scope } of spans) {
    const size = sizes.get(resource) ?? JSON.stringify(resource).length;
    sizes.set(resource, size);
    bytes += size + scope.length;
  }
  return bytes;
}

const toFaults = (reasons: string[] = []): Faults => ({ count: reasons.length, first: reasons[0] });

export function createDecoder({ lookupSecret, ...settings }: DecoderSettings): Decoder {
  const removeContent = contentFilter(settings, lookupSecret === undefined ? undefined : hashWith(lookupSecret));

  function toRows({ spans, rejected, trimmed }: DecodedRequest): ReturnType<Decoder["decode"]> {
    const [real, simulated]: [Span[], Span[]] = [[], []];
    for (const span of spans) (isSimulated(span) ? simulated : real).push(removeContent(span));
    if (repeatedBytes(real) + repeatedBytes(simulated) > LIMITS.repeatedBytesPerRequest)
      return { ...REPEATS, spans: spans.length };
    return {
      real: encodeRows(real),
      simulated: encodeRows(simulated),
      rejected: toFaults(rejected),
      trimmed: toFaults(trimmed),
      senders: newestBySender(real),
    };
  }

  return {
    decode({ buffer, byteOffset, length }, isProtobuf, refusal) {
      const body = Buffer.from(buffer, byteOffset, length);
      const tooMany = refusalOfFields(body, isProtobuf ? ExportRequest : "json");
      if (tooMany) return tooMany;
      try {
        if (refusal && isProtobuf) return { ...refusal, spans: countProtobufSpans(body) };
        const most = LIMITS.spansPerRequest;
        const request = isProtobuf ? decodeProtobuf(body, most) : decodeJson(body.toString() || "{}", most);
        return refusal ? { ...refusal, spans: request.spans.length } : toRows(usableIn(request, Date.now()));
      } catch (error) {
        if (error instanceof TooLargeError) return tooLarge(error.message);
        return { refused: "bad_request", message: `Cannot read the request: ${messageOf(error)}` };
      }
    },
  };
}
