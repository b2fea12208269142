import { Counter, type Registry } from "prom-client";
import type { ContentFilter } from "../lib/content";
import { messageOf } from "../lib/errors";
import type { DecodedRequest } from "../lib/otlp/request";
import type { ProblemReason } from "../lib/problems";
import { isSimulated } from "../lib/turns/dimensions";
import type { Admission } from "./admission";
import type { ProblemLog } from "./problem-log";
import { OverloadedError, type SpanWriter } from "./span-writer";

/** The limit that OTLP recommends, applied after unzipping too. */
export const MAX_REQUEST_BYTES = 64 * 1024 * 1024;
export const RETRY_AFTER_SECONDS = 2;

const SIMULATED = "Simulated spans are not stored with real data. Send them to `turnscope demo`.";

export type RefusalReason = Extract<ProblemReason, "bad_request" | "too_large" | "overloaded" | "storage_failed">;
export interface Refusal {
  refused: RefusalReason;
  message: string;
}
/** OTLP's ExportTraceServiceResponse. */
export interface Acceptance {
  partialSuccess?: { rejectedSpans: string; errorMessage: string };
}

export interface IntakeParts {
  writer: SpanWriter;
  removeContent: ContentFilter;
  problems: ProblemLog;
  isBuilderLagging(): boolean;
  admission: Admission;
  registry: Registry;
}

/** What happens to an export request, whichever protocol brought it. */
export class Intake {
  readonly #accepted: Counter;

  constructor(private readonly parts: IntakeParts) {
    this.#accepted = new Counter({
      name: "turnscope_spans_accepted_total",
      help: "Spans stored.",
      registers: [parts.registry],
    });
  }

  async receive(decode: () => DecodedRequest): Promise<Acceptance | Refusal> {
    let request: DecodedRequest;
    try {
      request = decode();
    } catch (error) {
      return this.refuse("bad_request", `Cannot read the request: ${messageOf(error)}`);
    }
    const { admission } = this.parts;
    const real = request.spans.filter((span) => !isSimulated(span));
    const readyForReal = real.length > 0 ? admission.expectReal() : undefined;
    const spans = admission.takesSimulated ? request.spans : real;
    const rejected = request.rejected.concat(Array<string>(request.spans.length - spans.length).fill(SIMULATED));
    try {
      if (readyForReal) await readyForReal;
      if (this.parts.isBuilderLagging()) throw new OverloadedError("Building turns has fallen behind");
      if (spans.length > 0) await this.parts.writer.write(spans.map(this.parts.removeContent));
    } catch (error) {
      return this.refuse(
        error instanceof OverloadedError ? "overloaded" : "storage_failed",
        messageOf(error),
        spans.length,
      );
    }
    this.#accepted.inc(spans.length);
    const [errorMessage] = rejected;
    if (errorMessage === undefined) return {};
    this.parts.problems.count("invalid_span", rejected.length, errorMessage);
    return { partialSuccess: { rejectedSpans: String(rejected.length), errorMessage } };
  }

  refuse(refused: RefusalReason, message: string, spans = 0): Refusal {
    this.parts.problems.count(refused, spans, message);
    return { refused, message };
  }
}
