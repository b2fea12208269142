import { Counter, type Registry } from "prom-client";
import { messageOf } from "../../lib/base/errors";
import { LIMITS, MIB, TooLargeError } from "../../lib/limits";
import type { DecodedRequest } from "../../lib/otlp/request";
import { usableIn } from "../../lib/otlp/usable";
import type { ContentFilter } from "../../lib/spans/content";
import type { Attributes, Span } from "../../lib/spans/span";
import { isSimulated } from "../../lib/turns/dimensions";
import type { ProblemLog } from "../metrics/problem-log";
import type { Admission } from "./admission";
import { DecodingQueue } from "./decoding-queue";
import type { RefusalReason, Refusal } from "./refusal";
import { tooLarge } from "./request-memory";
import type { SkewDetector } from "./skew-detector";
import { OverloadedError, type SpanWriter } from "./span-writer";

export const MAX_REQUEST_BYTES = LIMITS.requestBytes;
export const RETRY_AFTER_SECONDS = 2;

const SIMULATED = "Simulated spans are not stored with real data. Send them to `turnscope demo`.";
const REAL =
  "This is the demo, which keeps no real calls. Stop it, run `npm start` or `turnscope serve`, and send them there.";

const REPEATS = tooLarge(
  `has resources of over ${LIMITS.repeatedBytesPerRequest / MIB} MiB, counting each once for every span`,
).message;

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

/** OTLP's ExportTraceServiceResponse. */
export interface Acceptance {
  partialSuccess?: { rejectedSpans: string; errorMessage: string };
}

export interface IntakeParts {
  writer: SpanWriter;
  removeContent: ContentFilter;
  problems: ProblemLog;
  skews?: SkewDetector;
  isBuilderLagging(): boolean;
  admission: Admission;
  registry: Registry;
}

/** What happens to an export request, whichever protocol brought it. */
export class Intake {
  readonly #accepted: Counter;
  readonly #queue = new DecodingQueue();

  constructor(private readonly parts: IntakeParts) {
    this.#accepted = new Counter({
      name: "turnscope_spans_accepted_total",
      help: "Spans stored.",
      registers: [parts.registry],
    });
  }

  async receive(decode: (mostSpans: number) => DecodedRequest): Promise<Acceptance | Refusal> {
    if (this.#queue.isFull) return this.refuse("overloaded", "Requests are arriving faster than they can be read");
    await this.#queue.wait();
    return this.#read(decode);
  }

  /** Neither this nor `#admit` is async, so that the spans as they came can be freed while the kept ones wait. */
  #read(decode: (mostSpans: number) => DecodedRequest): Promise<Acceptance | Refusal> | Refusal {
    try {
      const request = usableIn(decode(LIMITS.spansPerRequest), Date.now());
      if (this.parts.isBuilderLagging())
        return this.refuse("overloaded", "Building turns has fallen behind", request.spans.length);
      return this.#admit(request);
    } catch (error) {
      if (error instanceof TooLargeError) return this.refuse("too_large", tooLarge(error.message).message);
      return this.refuse("bad_request", `Cannot read the request: ${messageOf(error)}`);
    }
  }

  #admit(request: DecodedRequest): Promise<Acceptance | Refusal> | Refusal {
    const { admission, removeContent } = this.parts;
    const real = request.spans.filter((span) => !isSimulated(span));
    if (real.length > 0 && !admission.takesReal) return this.refuse("real_in_demo", REAL, request.spans.length);
    const readyForReal = real.length > 0 ? admission.expectReal() : undefined;
    const kept = (admission.takesSimulated ? request.spans : real).map(removeContent);
    const rejected = request.rejected.concat(Array<string>(request.spans.length - kept.length).fill(SIMULATED));
    return this.#store(kept, { rejected, trimmed: request.trimmed }, readyForReal);
  }

  async #store(
    spans: Span[],
    { rejected, trimmed = [] }: Omit<DecodedRequest, "spans">,
    readyForReal: Promise<void> | undefined,
  ): Promise<Acceptance | Refusal> {
    try {
      if (readyForReal) await readyForReal;
      if (repeatedBytes(spans) > LIMITS.repeatedBytesPerRequest) return this.refuse("too_large", REPEATS, spans.length);
      if (spans.length > 0) await this.parts.writer.write(spans);
    } catch (error) {
      return this.refuse(
        error instanceof OverloadedError ? "overloaded" : "storage_failed",
        messageOf(error),
        spans.length,
      );
    }
    this.#accepted.inc(spans.length);
    const { problems, skews } = this.parts;
    skews?.see(spans, Date.now());
    if (trimmed[0]) problems.count("trimmed_span", trimmed.length, trimmed[0]);
    if (rejected[0]) problems.count("invalid_span", rejected.length, rejected[0]);
    // With no span rejected, OTLP takes the message for a warning.
    const errorMessage = rejected[0] ?? trimmed[0];
    if (errorMessage === undefined) return {};
    return { partialSuccess: { rejectedSpans: String(rejected.length), errorMessage } };
  }

  refuse(refused: RefusalReason, message: string, spans = 0): Refusal {
    this.parts.problems.count(refused, spans, message);
    return { refused, message };
  }
}
