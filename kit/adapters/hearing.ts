import { MOST_PAUSES, SHORTEST_PAUSE_MS } from "../convention.js";
import type { OverlapKind } from "../overlap.js";
import { decode, type AudioFormat } from "./audio-format.js";
import { LevelDetector } from "./level-detector.js";

const MOST_SOUNDS = 256;
/** Sounds closer than this are one utterance. */
const LONGEST_PAUSE_MS = 1000;
/** No endpointing waits longer, so an older sound is not what was committed. */
const STALE_AFTER_MS = 10_000;
/** Quiet for this long at a commit, a sound has ended although the detector has not yet said so. */
const SHORTEST_QUIET_MS = 80;
/** A sound that began this shortly before a commit, and goes on, came too late to be part of it. */
const TOO_LATE_MS = 400;
/** How far a server's idea of the end of speech may lie from the level detector's. */
const DISAGREEMENT_MS = 300;

export interface Sound {
  from: number;
  to: number;
  isOver: boolean;
  /** Loud enough for its end to be trusted. */
  isClear: boolean;
  /** It belongs to a turn, or was passed over for one. */
  isClaimed: boolean;
  /** The quiet before it, and the pauses that were too short to end it. */
  afterMs: number;
  pausesMs: number[];
}

/** What is known of the audio that was committed. All are moments on the agent's clock. */
export interface CommittedAudio {
  from?: number;
  until: number;
  /** Where the server's own detector put the end of speech. It only ever rules a measured end out. */
  roughEnd?: number;
  /** The app cut the audio here itself, so a last-moment sound is part of it. */
  isCutByApp?: boolean;
}

export interface Utterance {
  start: number;
  end: number | undefined;
  /** Undefined with the app's own detector, which hides the pauses shorter than its wait. */
  pausesMs: number[] | undefined;
}

/** The sounds that the user has made lately, by the level detector or by the app's own. */
export class Hearing {
  readonly sounds: Sound[] = [];
  /** The app's own detector has taken over. */
  isToldByApp = false;
  /** Transcripts come, so a sound with no words can be told from speech. */
  countsWords = false;
  #hasAudio = false;
  onSoundEnd: ((sound: Sound) => void) | undefined;
  readonly #detector = new LevelDetector({
    sounding: (from, to, isClear, afterMs) => this.#sounding(from, to, isClear, afterMs),
    ended: (wasNoise) => this.#ended(wasNoise),
  });

  get ongoing(): Sound | undefined {
    const last = this.sounds.at(-1);
    return last?.isOver ? undefined : last;
  }

  /** A server reports only the sounds that it stopped for. */
  get observes(): OverlapKind[] {
    const letPass: OverlapKind[] = this.#hasAudio || this.isToldByApp ? ["missed", "backchannel"] : [];
    return ["barge_in", ...letPass, ...(this.countsWords ? (["false_barge_in"] as const) : [])];
  }

  audio(base64: string, format: AudioFormat, arrivedAt: number): void {
    this.#hasAudio = true;
    if (!this.isToldByApp) this.#detector.push(decode(base64, format), format.sampleRate, arrivedAt);
  }

  audioEnded(): void {
    if (!this.isToldByApp) this.#detector.flush();
  }

  speechStarted(at: number): void {
    if (!this.isToldByApp) this.sounds.length = 0;
    this.isToldByApp = true;
    if (!this.ongoing) this.#begin(at);
  }

  /** Returns the sound that this ended. */
  speechEnded(at: number): Sound | undefined {
    const sound = this.isToldByApp ? this.ongoing : undefined;
    if (!sound) return undefined;
    sound.to = Math.max(at, sound.from);
    this.#ended(false);
    return sound;
  }

  /** The utterance in this audio, if a sound was heard in it. Its end is undefined wherever there is doubt. */
  find(audio: CommittedAudio): Utterance | undefined {
    return this.#utteranceOf(this.#soundsIn(audio), audio);
  }

  /** The same as `find`, after which those sounds and all before them can be part of no other utterance. */
  claim(audio: CommittedAudio): Utterance | undefined {
    const sounds = this.#soundsIn(audio);
    this.claimBegunBy(sounds.at(-1)?.from ?? -Infinity);
    return this.#utteranceOf(sounds, audio);
  }

  claimBegunBy(at: number): void {
    for (const sound of this.sounds) sound.isClaimed ||= sound.from <= at;
  }

  #soundsIn({ from, until, isCutByApp }: CommittedAudio): Sound[] {
    const sounds = this.sounds.filter(
      (sound) => !sound.isClaimed && sound.from < until && (!sound.isOver || sound.to > (from ?? -Infinity)),
    );
    const last = sounds.at(-1);
    if (!last || (last.isOver && until - last.to > STALE_AFTER_MS)) return [];
    if (from === undefined) {
      const first = sounds.findLastIndex(
        (sound, index) => sound.from - (sounds[index - 1]?.to ?? 0) > LONGEST_PAUSE_MS,
      );
      sounds.splice(0, first);
    }
    if (sounds.length > 1 && !isCutByApp && !this.#hasEnded(last) && until - last.from < TOO_LATE_MS) sounds.pop();
    return sounds;
  }

  #utteranceOf(sounds: Sound[], { until, roughEnd }: CommittedAudio): Utterance | undefined {
    const [first, last] = [sounds[0], sounds.at(-1)];
    if (!first || !last) return undefined;
    const isDisputed = !this.isToldByApp && roughEnd !== undefined && Math.abs(last.to - roughEnd) > DISAGREEMENT_MS;
    const isKnown = last.isClear && this.#hasEnded(last) && last.to <= until + DISAGREEMENT_MS && !isDisputed;
    const pausesMs =
      isKnown && !this.isToldByApp ? sounds.flatMap((sound) => [sound.afterMs, ...sound.pausesMs]).slice(1) : undefined;
    return { start: first.from, end: isKnown ? last.to : undefined, pausesMs };
  }

  #hasEnded(sound: Sound): boolean {
    return sound.isOver || (!this.isToldByApp && this.#detector.heardUntil - sound.to >= SHORTEST_QUIET_MS);
  }

  #sounding(from: number, to: number, isClear: boolean, afterMs: number): void {
    const { ongoing } = this;
    let sound = ongoing ?? this.#begin(from, afterMs);
    // What is said after a commit belongs to the next turn, even with no pause between.
    if (sound.isClaimed) {
      sound.isOver = true;
      sound = this.#begin(Math.max(from, sound.to), afterMs);
    }
    if (sound === ongoing && afterMs >= SHORTEST_PAUSE_MS && sound.pausesMs.length < MOST_PAUSES)
      sound.pausesMs.push(afterMs);
    sound.to = to;
    sound.isClear ||= isClear;
  }

  #begin(at: number, afterMs = 0): Sound {
    const sound = {
      from: at,
      to: at,
      isOver: false,
      isClear: this.isToldByApp,
      isClaimed: false,
      afterMs,
      pausesMs: [],
    };
    if (this.sounds.push(sound) > MOST_SOUNDS) this.sounds.shift();
    return sound;
  }

  #ended(wasNoise: boolean): void {
    const sound = this.ongoing;
    if (!sound) return;
    sound.isOver = true;
    if (wasNoise) this.sounds.pop();
    else if (!sound.isClaimed) this.onSoundEnd?.(sound);
  }
}
