import {
  context,
  diag,
  INVALID_SPAN_CONTEXT,
  trace,
  type AttributeValue,
  type Context,
  type Span,
  type Tracer,
} from "@opentelemetry/api";
import type { Clock } from "./clock.js";
import { moment } from "./values.js";

/** Starts and ends spans on the kit's clock. Both run span processors, whose faults must never reach a call. */
export class Recorder {
  constructor(
    private readonly tracer: Tracer,
    readonly clock: Clock,
    readonly keepsContent = false,
  ) {}

  /** The caller's `at` if it is a time, else now. */
  time(at: unknown): number {
    return moment(at) ?? this.clock.now();
  }

  /** With no parent, the span joins whatever trace is active. Attributes come afterwards, which saves copying them twice. */
  start(name: string, parent: Context | undefined, startTime = this.clock.now()): Span {
    try {
      return this.tracer.startSpan(name, { startTime }, parent);
    } catch (error) {
      diag.error(`Turnscope could not start a ${name} span`, error);
      return trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
    }
  }

  end(span: Span, endTime = this.clock.now()): void {
    try {
      if (span.isRecording()) span.end(endTime);
    } catch (error) {
      diag.error("Turnscope could not end a span", error);
    }
  }
}

/** The parent to start a span's children with. */
export const inside = (span: Span): Context => trace.setSpan(context.active(), span);

export function setIfKnown(span: Span, key: string, value: AttributeValue | undefined): void {
  if (value !== undefined) span.setAttribute(key, value);
}
