import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT } from "./convention.js";
import type { Recorder } from "./recorder.js";
import { amount } from "./values.js";

export type OverlapKind = "barge_in" | "false_barge_in" | "missed" | "backchannel";
export type OverlapStrategy = "stop" | "duck" | "handover";

/** A sound that the user makes over the agent's answer. */
export class Overlap {
  #wasDetected = false;
  #hasStopped = false;

  constructor(
    private readonly span: Span,
    private readonly recorder: Recorder,
    private readonly onAudioStopped: (at: number) => void,
  ) {}

  /** The agent decided that it is being interrupted. The first call counts. */
  detected(at?: number): void {
    if (!this.#wasDetected && this.span.isRecording())
      this.span.addEvent(EVENT.overlapDetected, this.recorder.time(at));
    this.#wasDetected = true;
  }

  audioStopped(at?: number): void {
    if (this.#hasStopped) return;
    this.#hasStopped = true;
    const stoppedAt = this.recorder.time(at);
    if (this.span.isRecording()) this.span.addEvent(EVENT.audioStopped, stoppedAt);
    this.onAudioStopped(stoppedAt);
  }

  /** `at` is when the sound ended, which is usually before its words are known. */
  end(sound?: { words?: number; at?: number }): void {
    if (this.span.isRecording()) this.span.setAttributes({ [ATTRIBUTE.overlapWords]: amount(sound?.words) });
    this.recorder.end(this.span, this.recorder.time(sound?.at));
  }
}
