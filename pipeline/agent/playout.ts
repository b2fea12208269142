import type { Clock, Turn } from "@turnscope/kit";
import { FRAME_MS, Framer, levelOf } from "../audio/pcm";
import type { End, ToClient } from "../protocol";

const AUDIBLE = 250;
const LONGEST_GAP_MS = 500;
const LONGEST_WORD_FRAMES = 400 / FRAME_MS;

export interface PlayoutParts {
  turn: Turn;
  client: End<ToClient>;
  clock: Clock;
  /** Where the speech that this answers ended, in the caller's audio. */
  speechEndMs: number | undefined;
  /** While this is true, audio that is playing goes on, but none starts. */
  mustWait: () => boolean;
}

/** Sends an answer's audio at the pace that it plays, so that the agent knows what the caller is hearing. */
export class Playout {
  /** From 0 to 1. */
  volume = 1;
  readonly #framer = new Framer();
  #frames: Int16Array[] = [];
  #state: "waiting" | "playing" | "over" = "waiting";
  #hasSound = false;
  #isCut = false;
  #sentMs = 0;
  #dueAt = 0;
  #cancelTick: (() => void) | undefined;
  #onPlayedOut: (() => void) | undefined;

  constructor(private readonly parts: PlayoutParts) {}

  get isPlaying(): boolean {
    return this.#state === "playing";
  }

  /** Playing, or in a gap so short that the caller takes the answer to be going on. */
  get hasTheFloor(): boolean {
    const isInGap = this.#state === "waiting" && this.#sentMs > 0;
    return this.isPlaying || (isInGap && this.parts.clock.now() - this.#dueAt < LONGEST_GAP_MS);
  }

  /** No more than its last word is left. */
  get isEnding(): boolean {
    return this.#onPlayedOut !== undefined && this.#frames.length <= LONGEST_WORD_FRAMES;
  }

  get isOver(): boolean {
    return this.#state === "over";
  }

  get sentMs(): number {
    return this.#sentMs;
  }

  /** The length of all the audio that was pushed. */
  get queuedMs(): number {
    return this.#sentMs + this.#frames.length * FRAME_MS;
  }

  push(samples: Int16Array): void {
    if (this.#onPlayedOut || this.#state === "over") return;
    // A synthesiser's lead-in of silence would be a wait that no stage shows.
    const from = this.#hasSound ? 0 : samples.findIndex((sample) => Math.abs(sample) > AUDIBLE);
    if (from < 0) return;
    this.#hasSound = true;
    this.#enqueue(this.#framer.push(samples.subarray(from)));
  }

  /** No more audio is coming. */
  finish(onPlayedOut: () => void): void {
    if (this.#onPlayedOut || this.#state === "over") return;
    this.#onPlayedOut = onPlayedOut;
    this.#enqueue(this.#framer.flush());
  }

  /** Plays to the end of the current word, and no further. */
  finishWord(onPlayedOut: () => void): void {
    this.#frames = this.#frames.slice(0, LONGEST_WORD_FRAMES);
    const gap = this.#frames.findIndex((frame) => levelOf(frame) < AUDIBLE);
    if (gap >= 0) this.#frames.length = gap;
    [this.#isCut, this.#onPlayedOut] = [true, onPlayedOut];
  }

  /** Falls silent at once, here and in the client's buffer. */
  stop(): void {
    if (this.#state === "over") return;
    this.#cancelTick?.();
    this.parts.turn.audioPaused();
    this.#close("flushed");
  }

  /** Call it when `mustWait` may have turned false. */
  proceed(): void {
    if (this.#state !== "waiting") return;
    if (this.#frames.length === 0) return this.#onPlayedOut && this.#playedOut();
    const { turn, client, clock, speechEndMs, mustWait } = this.parts;
    if (mustWait()) return;
    [this.#state, this.#dueAt] = ["playing", clock.now()];
    if (this.#sentMs === 0) client.receive({ type: "answer", turn: turn.id, speechEndMs });
    turn.audioSent();
    this.#tick();
  }

  #enqueue(frames: Int16Array[]): void {
    for (const frame of frames) this.#frames.push(frame);
    this.proceed();
  }

  readonly #tick = (): void => {
    const { turn, client, clock } = this.parts;
    const frame = this.#frames.shift();
    if (!frame) {
      if (this.#onPlayedOut) return this.#playedOut();
      turn.audioPaused(this.#dueAt);
      this.#state = "waiting";
      return client.receive({ type: "pause" });
    }
    client.receive(this.volume === 1 ? frame : frame.map((sample) => sample * this.volume));
    this.#sentMs += FRAME_MS;
    // Counting from the last deadline, not from now, makes up for a timer that fired late.
    this.#dueAt += FRAME_MS;
    this.#cancelTick = clock.after(this.#dueAt - clock.now(), this.#tick);
  };

  #playedOut(): void {
    this.#close(this.#isCut ? "cut" : "complete");
    this.#onPlayedOut?.();
  }

  #close(how: Extract<ToClient, { type: "end" }>["how"]): void {
    this.#state = "over";
    if (this.#sentMs > 0) this.parts.client.receive({ type: "end", how });
  }
}
