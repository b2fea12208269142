import type { Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT, SPAN } from "./convention.js";
import { Overlap, type OverlapStrategy } from "./overlap.js";
import type { Recorder } from "./recorder.js";
import { optionAttributes, type StageOptions } from "./stage-facts.js";
import { Stage } from "./stage.js";

/** What the client measured, on its own clock. */
export interface PlaybackReport {
  /** From the end of speech at the microphone to the first sample played. */
  waitMs: number;
  /** From the first byte received to the first sample played. */
  bufferMs: number;
  underruns?: number;
}

/** Spans leave only when they end, so a hung engine would otherwise never be seen. */
const GIVE_UP_AFTER_MS = 30_000;

/** One user utterance and the agent's answer. Each `at` is milliseconds since the epoch, and defaults to now. */
export class Turn {
  #speechEnd: number | undefined;
  #committed: number | undefined;
  #audio: "none" | "playing" | "paused" | "over" = "none";
  #pausedAt: number | undefined;
  #stages: Stage[] = [];
  #cancelWatchdog: (() => void) | undefined;
  #isOver = false;

  constructor(
    private readonly span: Span,
    private readonly recorder: Recorder,
    private readonly onEnd: (turn: Turn) => void,
    initiator: "user" | "agent",
  ) {
    if (initiator === "agent") this.#watchForSilence();
  }

  /** When the last speech sample arrived, not when the detector noticed. Call it at every pause: the last one counts. */
  speechEnded(at = this.#now()): void {
    this.#speechEnd = at;
    this.#watchForSilence();
  }

  /** The agent decided that the user has finished. */
  committed(at = this.#now()): void {
    this.#committed = at;
    this.#watchForSilence();
  }

  asr(options?: StageOptions): Stage {
    return this.#request(SPAN.asr, options);
  }

  /** For a speech-to-speech model too, whose first output is its first audio. */
  llm(options?: StageOptions): Stage {
    return this.#request(SPAN.llm, options);
  }

  /** Call it when the first text is sent, not when the connection opens. */
  tts(options?: StageOptions): Stage {
    return this.#request(SPAN.tts, options);
  }

  tool(name: string): Stage {
    return this.#track(this.recorder.start(SPAN.tool, this.span, { [ATTRIBUTE.toolName]: name }));
  }

  /** Audio is going out. It is safe to call for every chunk: only the first, and the first after a pause, count. */
  audioSent(at?: number): void {
    if (this.#audio === "playing" || this.#audio === "over") return;
    this.span.addEvent(this.#audio === "none" ? EVENT.firstAudio : EVENT.audioResumed, at ?? this.#now());
    this.#audio = "playing";
    this.#cancelWatchdog?.();
  }

  /** The audio ran out, or was held, before the answer was over. */
  audioPaused(at = this.#now()): void {
    if (this.#audio !== "playing") return;
    this.span.addEvent(EVENT.audioPaused, at);
    [this.#audio, this.#pausedAt] = ["paused", at];
    this.#watchForSilence();
  }

  overlap({ at, strategy }: { at?: number; strategy?: OverlapStrategy } = {}): Overlap {
    return new Overlap(
      this.recorder.start(SPAN.overlap, this.span, { [ATTRIBUTE.overlapStrategy]: strategy }, at),
      this.recorder,
    );
  }

  /** May be called after the turn has ended. */
  playback({ waitMs, bufferMs, underruns }: PlaybackReport): void {
    const attributes = {
      [ATTRIBUTE.clientWaitMs]: waitMs,
      [ATTRIBUTE.clientBufferMs]: bufferMs,
      [ATTRIBUTE.clientUnderruns]: underruns,
    };
    this.recorder.end(this.recorder.start(SPAN.playback, this.span, attributes));
  }

  /** The sound was no utterance after all, and counts as no turn. */
  discard(): void {
    if (!this.#isOver) this.span.setAttribute(ATTRIBUTE.noise, true);
    this.end();
  }

  /** The last audio has played, or the turn was given up. Requests still running are marked as cancelled. */
  end(at = this.#now()): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#cancelWatchdog?.();
    for (const stage of this.#stages.splice(0)) stage.cancel();
    if (this.#speechEnd !== undefined) this.span.addEvent(EVENT.speechEnd, this.#speechEnd);
    if (this.#committed !== undefined) this.span.addEvent(EVENT.committed, this.#committed);
    if (this.#audio !== "none") this.span.addEvent(EVENT.lastAudio, this.#audio === "paused" ? this.#pausedAt : at);
    this.#audio = "over";
    this.recorder.end(this.span, at);
    this.onEnd(this);
  }

  #now(): number {
    return this.recorder.clock.now();
  }

  #request(name: string, options: StageOptions = {}): Stage {
    return this.#track(this.recorder.start(name, this.span, optionAttributes(options)));
  }

  #track(span: Span): Stage {
    const stage = new Stage(span, this.recorder);
    if (!this.#isOver) this.#stages.push(stage);
    return stage;
  }

  #watchForSilence(): void {
    this.#cancelWatchdog?.();
    if (!this.#isOver && this.#audio !== "playing")
      this.#cancelWatchdog = this.recorder.clock.after(GIVE_UP_AFTER_MS, () => this.end());
  }
}
