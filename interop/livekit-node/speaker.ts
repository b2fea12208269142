import { voice } from "@livekit/agents";
import type { AudioFrame } from "@livekit/rtc-node";
import type { Call, Line } from "./call.js";

/** LiveKit may resume a paused answer just before it clears it; nobody hears that. */
const AUDIBLE_MS = 20;

interface Segment {
  line: Line;
  queuedMs: number;
  playedMs: number;
  playingSince?: number;
  started?: boolean;
  flushed?: boolean;
}

/** A pausable speaker that takes as long as real playback and notes what was heard. */
export class Speaker extends voice.AudioOutput {
  private segment?: Segment;
  private paused = false;
  private endTimer?: NodeJS.Timeout;

  constructor(private readonly call: Call) {
    super(undefined, undefined, { pause: true });
  }

  override async captureFrame(frame: AudioFrame): Promise<void> {
    await super.captureFrame(frame);
    this.segment ??= { line: this.call.line(frame.data[0]), queuedMs: 0, playedMs: 0 };
    this.segment.queuedMs += (frame.samplesPerChannel / frame.sampleRate) * 1000;
    this.play();
  }

  override flush(): void {
    super.flush();
    if (this.segment) this.segment.flushed = true;
    this.play();
  }

  override clearBuffer(): void {
    this.finish({ interrupted: true });
  }

  override pause(): void {
    this.paused = true;
    this.stop({ early: true });
  }

  override resume(): void {
    this.paused = false;
    this.play();
  }

  private play(): void {
    const { segment } = this;
    if (!segment || this.paused) return;
    const since = (segment.playingSince ??= Date.now());
    if (!segment.started) {
      segment.started = true;
      this.onPlaybackStarted(since);
      if (!segment.line.isPreamble) segment.line.turn.cues.answer_start.resolve();
    }
    if (segment.flushed) {
      const leftMs = since + segment.queuedMs - segment.playedMs - Date.now();
      this.endTimer ??= setTimeout(() => this.finish({ interrupted: false }), leftMs);
    }
  }

  private stop({ early }: { early: boolean }): void {
    clearTimeout(this.endTimer);
    this.endTimer = undefined;
    const { segment } = this;
    if (segment?.playingSince === undefined) return;
    const [start, end] = [segment.playingSince, Date.now()];
    segment.playingSince = undefined;
    if (end - start < AUDIBLE_MS) return;
    segment.playedMs += end - start;
    segment.line.turn.playback.push({ start, end, isPreamble: segment.line.isPreamble, stoppedEarly: early });
  }

  private finish({ interrupted }: { interrupted: boolean }): void {
    this.stop({ early: interrupted });
    const { segment } = this;
    if (!segment) return;
    this.segment = undefined;
    this.onPlaybackFinished({ playbackPosition: segment.playedMs / 1000, interrupted });
    if (!segment.line.isPreamble) segment.line.turn.cues.answer_end.resolve();
  }
}
