import { FRAME_MS, levelOf, SAMPLES_PER_MS } from "../audio/pcm";

/** About -42 dBFS. Nothing quieter is speech, however still the room. */
const QUIETEST_SPEECH = 250;
/** 10 dB. */
const SPEECH_OVER_NOISE = 3.2;
/** The noise floor is the quietest frame of the last one or two such blocks: speech always dips within that time. */
const NOISE_BLOCK_MS = 1500;
/** A click is shorter. */
const SHORTEST_SOUND_MS = 40;
/** Longer than the gaps between words. */
const SHORTEST_PAUSE_MS = 60;
/** A pause is announced after this share of the endpointing wait, so that recognition can use the rest. */
const PAUSE_SHARE = 0.4;
const LONGEST_UTTERANCE_MS = 30_000;

export interface SpeechEnd {
  /** When the last speech sample arrived. */
  at: number;
  /** Its place in the caller's audio. */
  positionMs: number;
  /** The silences within the utterance so far. */
  pausesMs: number[];
}

export interface Hearing {
  /** `at` is when its first sample arrived. */
  started(at: number): void;
  /** For each frame of sound, with the utterance's length so far. */
  speaking(forMs: number): void;
  paused(end: SpeechEnd): void;
  /** The pause has lasted the whole endpointing wait. */
  finished(): void;
}

/** Voice detection by level, and endpointing. It counts audio, not time, so a stalled network ends no utterance. */
export class Listener {
  readonly #pauseMs: number;
  #positionMs = 0;
  #measured: { frame: Int16Array; level: number } | undefined;
  #noise = { earlier: Infinity, current: Infinity };
  #state: "quiet" | "speaking" | "paused" = "quiet";
  #sound: { at: number; positionMs: number } | undefined;
  #utteranceFromMs = 0;
  #pausesMs: number[] = [];
  #lastSpeech: { frame: Int16Array; threshold: number; at: number; untilMs: number } | undefined;

  constructor(
    private readonly endpointingMs: number,
    private readonly hearing: Hearing,
  ) {
    this.#pauseMs = Math.max(endpointingMs * PAUSE_SHARE, SHORTEST_PAUSE_MS);
  }

  hear(frame: Int16Array, at: number): void {
    if (this.#positionMs % NOISE_BLOCK_MS === 0) this.#noise = { earlier: this.#noise.current, current: Infinity };
    const level = this.#measure(frame);
    this.#noise.current = Math.min(this.#noise.current, level);
    const threshold = this.#threshold;
    this.#sound = level > threshold ? (this.#sound ?? { at, positionMs: this.#positionMs }) : undefined;
    this.#positionMs += FRAME_MS;

    const sound = this.#sound;
    if (sound && (this.#state === "speaking" || this.#positionMs - sound.positionMs >= SHORTEST_SOUND_MS)) {
      if (this.#state === "quiet") {
        this.#utteranceFromMs = sound.positionMs;
        this.#pausesMs = [];
        this.hearing.started(sound.at);
      } else if (this.#lastSpeech && sound.positionMs > this.#lastSpeech.untilMs) {
        this.#pausesMs.push(sound.positionMs - this.#lastSpeech.untilMs);
      }
      this.#state = "speaking";
      this.#lastSpeech = { frame, threshold, at, untilMs: this.#positionMs };
      this.hearing.speaking(this.#positionMs - this.#utteranceFromMs);
    }
    if (this.#state !== "quiet") this.#endpoint();
  }

  #endpoint(): void {
    if (!this.#lastSpeech) return;
    const { frame, threshold, at, untilMs } = this.#lastSpeech;
    const isTooLong = this.#positionMs - this.#utteranceFromMs >= LONGEST_UTTERANCE_MS;
    const silenceMs = isTooLong ? Infinity : this.#positionMs - untilMs;
    if (this.#state === "speaking" && silenceMs >= this.#pauseMs) {
      this.#state = "paused";
      const quietSamples = frame.length - 1 - frame.findLastIndex((sample) => Math.abs(sample) > threshold);
      this.hearing.paused({ at, positionMs: untilMs - quietSamples / SAMPLES_PER_MS, pausesMs: [...this.#pausesMs] });
    }
    // A sound that has only just begun may yet turn out to be more speech.
    if (this.#state === "paused" && silenceMs >= this.endpointingMs && (!this.#sound || isTooLong)) {
      [this.#state, this.#sound] = ["quiet", undefined];
      this.hearing.finished();
    }
  }

  get #threshold(): number {
    return Math.max(Math.min(this.#noise.earlier, this.#noise.current) * SPEECH_OVER_NOISE, QUIETEST_SPEECH);
  }

  /** The frame's level, or Infinity if it is speech and too loud to lower the noise floor. */
  #measure(frame: Int16Array): number {
    // A silent simulated caller sends one and the same frame again and again.
    if (frame === this.#measured?.frame) return this.#measured.level;
    const level = levelOf(frame, Math.max(this.#threshold, this.#noise.current));
    if (level < Infinity) this.#measured = { frame, level };
    return level;
  }
}
