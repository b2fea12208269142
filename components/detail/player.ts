import type { TurnInCall } from "../../lib/api/detail-routes";
import type { Recording } from "../../lib/detail/recording";
import { callTimeOf, fileTimeOf, type Anchor } from "../../lib/sources/recording/heard-call";

type PlayerStatus = "idle" | "loading" | "playing" | "paused" | "failed" | "too_short" | "unseekable";

/** Heard on either side of a turn, so that its first and last sounds are whole. */
const MARGIN_MS = 300;

/** Plays a call's recording, and tells where it is on the call's clock. It asks for no audio until it is to play. */
export class Player {
  status: PlayerStatus = "idle";
  /** Milliseconds since the epoch; null until something has played. */
  momentMs: number | null = null;
  #audio: HTMLAudioElement | null = null;
  #recording: Recording | null = null;
  #offsetMs = 0;
  #fromSeconds = 0;
  #untilMs = Infinity;
  #frame = 0;
  readonly #listeners = new Set<() => void>();

  readonly subscribe = (listener: () => void): (() => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };

  attach(audio: HTMLAudioElement): () => void {
    this.#audio = audio;
    audio.onplaying = () => this.#become("playing");
    audio.onwaiting = () => this.isOn && this.#become("loading");
    audio.onpause = () => audio.paused && this.isOn && this.#become("paused");
    audio.onended = () => !this.#isRefused && this.#become("idle");
    audio.onerror = () => this.#become("failed");
    audio.onloadedmetadata = () => this.#checkPlace(audio);
    // A hidden tab gets no animation frames, and must still stop at the end of the turn.
    audio.ontimeupdate = this.#follow;
    return () => {
      this.stop();
      this.#audio = null;
      this.#recording = null;
    };
  }

  get isOn(): boolean {
    return this.status === "playing" || this.status === "loading";
  }

  get #isRefused(): boolean {
    return this.status === "too_short" || this.status === "unseekable";
  }

  /** How long after the call's start the recording begins. */
  setOffset(offsetMs: number): void {
    this.#offsetMs = offsetMs;
    this.#follow();
  }

  /** From `fromMs` after the turn's `at`, by default its start, to its end. */
  playTurn({ turn, waterfall, recording }: TurnInCall, fromMs = waterfall.start - MARGIN_MS): void {
    const atMs = Date.parse(turn.at);
    // Where a source does not say when the answer ended, playing goes on rather than cut it short.
    const isEndKnown = turn.answered === false || waterfall.lastAudio !== null;
    if (recording) this.play(recording, atMs + fromMs, isEndKnown ? atMs + waterfall.end + MARGIN_MS : Infinity);
  }

  /** From where it was paused, unless that was the turn's end. */
  resumeTurn(entry: TurnInCall): void {
    const pausedAtMs = this.status === "paused" ? this.momentMs : null;
    const isWithin = pausedAtMs !== null && pausedAtMs < this.#untilMs;
    this.playTurn(entry, isWithin ? pausedAtMs - Date.parse(entry.turn.at) : undefined);
  }

  play(recording: Recording, fromMs: number, untilMs = Infinity): void {
    const audio = this.#audio;
    if (!audio) return;
    if (recording.url !== this.#recording?.url || audio.error) audio.src = recording.url;
    this.#recording = recording;
    this.#untilMs = untilMs;
    this.#fromSeconds = Math.max(fileTimeOf(this.#anchorsOf(recording), fromMs), 0) / 1000;
    audio.currentTime = this.#fromSeconds;
    this.#become(audio.paused || this.status !== "playing" ? "loading" : "playing");
    this.#checkPlace(audio);
    if (!this.isOn) return;
    audio.play().catch((error: unknown) => {
      const wasSuperseded = error instanceof DOMException && error.name === "AbortError";
      if (!wasSuperseded) this.#become("failed");
    });
  }

  pause(): void {
    this.#audio?.pause();
    this.#become("paused");
  }

  stop(): void {
    this.#audio?.pause();
    this.#become("idle");
  }

  #anchorsOf({ anchors, startedAt }: Recording): Anchor[] {
    return anchors ?? [{ fileMs: 0, callMs: Date.parse(startedAt) + this.#offsetMs, rate: 1 }];
  }

  /** Without Range support a browser cannot seek, and would play from the start instead. */
  #checkPlace(audio: HTMLAudioElement): void {
    if (!this.isOn || audio.readyState < audio.HAVE_METADATA) return;
    const { seekable } = audio;
    const reachSeconds = seekable.length > 0 ? seekable.end(seekable.length - 1) : 0;
    if (this.#fromSeconds <= reachSeconds && this.#fromSeconds < audio.duration) return;
    audio.pause();
    this.#become(this.#fromSeconds >= audio.duration ? "too_short" : "unseekable");
  }

  #become(status: PlayerStatus): void {
    this.status = status;
    this.#follow();
  }

  readonly #follow = (): void => {
    cancelAnimationFrame(this.#frame);
    const [audio, recording] = [this.#audio, this.#recording];
    const hasPlace = audio && recording && (this.isOn || this.status === "paused");
    this.momentMs = hasPlace ? callTimeOf(this.#anchorsOf(recording), audio.currentTime * 1000) : null;
    if (this.status === "playing") {
      if ((this.momentMs ?? 0) >= this.#untilMs) return this.pause();
      this.#frame = requestAnimationFrame(this.#follow);
    }
    for (const listener of this.#listeners) listener();
  };
}
