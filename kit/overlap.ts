import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT } from "./convention.js";
import type { Recorder } from "./recorder.js";

export type OverlapStrategy = "stop" | "duck" | "handover";

/** A sound that the user makes over the agent's answer. */
export class Overlap {
  constructor(
    private readonly span: Span,
    private readonly recorder: Recorder,
  ) {}

  /** The agent decided that it is being interrupted. */
  detected(at = this.recorder.clock.now()): void {
    this.span.addEvent(EVENT.overlapDetected, at);
  }

  audioStopped(at = this.recorder.clock.now()): void {
    this.span.addEvent(EVENT.audioStopped, at);
  }

  /** `at` is when the sound ended, which is usually before its words are known. */
  end({ words, at }: { words?: number; at?: number } = {}): void {
    if (words !== undefined) this.span.setAttribute(ATTRIBUTE.overlapWords, words);
    this.recorder.end(this.span, at);
  }
}
