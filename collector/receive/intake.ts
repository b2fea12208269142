import { Counter, type Registry } from "prom-client";
import { joinRows } from "../../db/spans/rows";
import { messageOf } from "../../lib/base/errors";
import { LIMITS } from "../../lib/limits";
import type { ProblemLog } from "../metrics/problem-log";
import type { Admission } from "./admission";
import type { Decoded, Decoder } from "./decoder";
import type { Refusal, RefusalReason } from "./refusal";
import type { SkewDetector } from "./skew-detector";
import { OverloadedError, type SpanWriter } from "./span-writer";

export const RETRY_AFTER_SECONDS = 2;
/** A shorter queue that is slow shows one large request, and not too much load. */
const SHORTEST_FULL_QUEUE = 16;

const SIMULATED = "Simulated spans are not stored with real data. Send them to `turnscope demo`.";
const REAL =
  "This is the demo, which keeps no real calls. Stop it, run `npm start` or `turnscope serve`, and send them there.";
const BEHIND: Refusal = { refused: "overloaded", message: "Building turns has fallen behind" };

/** OTLP's ExportTraceServiceResponse. */
export interface Acceptance {
  partialSuccess?: { rejectedSpans: string; errorMessage: string };
}

export interface IntakeParts {
  decode(...request: Parameters<Decoder["decode"]>): Promise<ReturnType<Decoder["decode"]>>;
  writer: SpanWriter;
  problems: ProblemLog;
  skews?: SkewDetector;
  isBuilderLagging(): boolean;
  admission: Admission;
  registry: Registry;
}

/** What happens to an export request, whichever protocol brought it. */
export class Intake {
  readonly #accepted: Counter;
  /** The oldest first. */
  readonly #decoding = new Set<{ sinceMs: number }>();

  constructor(private readonly parts: IntakeParts) {
    this.#accepted = new Counter({
      name: "turnscope_spans_accepted_total",
      help: "Spans stored.",
      registers: [parts.registry],
    });
  }

  async receive(body: Buffer, isProtobuf: boolean): Promise<Acceptance | Refusal> {
    const [oldest] = this.#decoding;
    const waitedMs = performance.now() - (oldest?.sinceMs ?? Infinity);
    if (this.#decoding.size >= SHORTEST_FULL_QUEUE && waitedMs > LIMITS.queueSeconds * 1000)
      return this.refuse("overloaded", "Requests are arriving faster than they can be read");

    const place = { sinceMs: performance.now() };
    this.#decoding.add(place);
    const refusal = this.parts.isBuilderLagging() ? BEHIND : undefined;
    const decoded = await this.parts.decode(body, isProtobuf, refusal).finally(() => this.#decoding.delete(place));
    return "refused" in decoded ? this.refuse(decoded.refused, decoded.message, decoded.spans) : this.#store(decoded);
  }

  refuse(refused: RefusalReason, message: string, spans = 0): Refusal {
    this.parts.problems.count(refused, spans, message);
    return { refused, message };
  }

  async #store({ real, simulated, rejected, trimmed, senders }: Decoded): Promise<Acceptance | Refusal> {
    const { admission, writer, problems, skews } = this.parts;
    if (real.count > 0 && !admission.takesReal) return this.refuse("real_in_demo", REAL, real.count + simulated.count);
    const readyForReal = real.count > 0 ? admission.expectReal() : undefined;
    const rows = admission.takesSimulated ? joinRows([real, simulated]) : real;
    try {
      // Simulated spans must reach the writer at once, or real ones could have them cleared before they are stored.
      if (readyForReal) await readyForReal;
      if (rows.count > 0) await writer.write(rows);
    } catch (error) {
      const reason = error instanceof OverloadedError ? "overloaded" : "storage_failed";
      return this.refuse(reason, messageOf(error), rows.count);
    }
    this.#accepted.inc(rows.count);
    skews?.see(senders, Date.now());
    const rejectedSpans = rejected.count + real.count + simulated.count - rows.count;
    const rejection = rejectedSpans > 0 ? (rejected.first ?? SIMULATED) : undefined;
    if (trimmed.first) problems.count("trimmed_span", trimmed.count, trimmed.first);
    if (rejection) problems.count("invalid_span", rejectedSpans, rejection);
    // With no span rejected, OTLP takes the message for a warning.
    const errorMessage = rejection ?? trimmed.first;
    return errorMessage === undefined ? {} : { partialSuccess: { rejectedSpans: String(rejectedSpans), errorMessage } };
  }
}
