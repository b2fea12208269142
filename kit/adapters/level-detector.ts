const FRAME_MS = 10;
/** Anything shorter is a click. */
const ONSET_FRAMES = 5;
/** A sound is over after this much quiet. */
const PAUSE_MS = 200;
const ABOVE_FLOOR_DB = 10;
const QUIETEST_SPEECH_DBFS = -55;
/** Of a sound whose peak is closer to the threshold than this, whole syllables may have been missed. */
const CLEAR_MARGIN_DB = 15;
/** Rumble and DC offset lie below this, and would make the noise floor jump from frame to frame. */
const HIGH_PASS_HZ = 300;
/** The noise floor is the quietest frame of the last five seconds: speech always dips sooner than that. */
const FLOOR_BLOCKS = 10;
const FRAMES_PER_BLOCK = 50;

export interface SoundListener {
  /** Called again with a later `to` for as long as the sound goes on. `afterMs`: the quiet since the last call. */
  sounding(from: number, to: number, isClear: boolean, afterMs: number): void;
  /** `wasNoise`: it never stopped, but became the new noise floor. */
  ended(wasNoise: boolean): void;
}

/** Finds sounds by their level above the noise floor. It cannot tell speech from a cough. */
export class LevelDetector {
  /** The moment of the last sample judged. */
  heardUntil = -Infinity;
  readonly #frame = { samples: 0, squares: 0, rumble: 0 };
  readonly #blockFloors: number[] = [];
  #block = { frames: 0, floor: Infinity };
  #loudFrames = 0;
  #loudFrom = 0;
  /** Counted in audio, so that a stalled network makes no pause. */
  #framesSinceSound = 0;
  #sound: { onsetThreshold: number; quietMs: number; quietestSince: number } | undefined;

  constructor(private readonly listener: SoundListener) {}

  /** The chunk's last sample is dated `arrivedAt`, and the others by their distance from it. */
  push(samples: Int16Array, sampleRate: number, arrivedAt: number): void {
    const frame = this.#frame;
    const frameSamples = (sampleRate * FRAME_MS) / 1000;
    const smoothing = 1 - Math.exp((-2 * Math.PI * HIGH_PASS_HZ) / sampleRate);
    for (let index = 0; index < samples.length; index++) {
      const raw = (samples[index] ?? 0) / 32768;
      // The filter starts afresh, or a loud frame would ring on into the quiet one after it.
      if (frame.samples === 0) frame.rumble = raw;
      const sample = raw - frame.rumble;
      frame.rumble += sample * smoothing;
      frame.squares += sample * sample;
      if (++frame.samples < frameSamples) continue;
      const power = frame.squares / frame.samples;
      frame.samples = frame.squares = 0;
      const at = arrivedAt - ((samples.length - 1 - index) * 1000) / sampleRate;
      this.#judge(10 * Math.log10(Math.max(power, 1e-10)), Math.max(at, this.heardUntil));
    }
  }

  /** No more audio is coming for now, so whatever was sounding is over. */
  flush(): void {
    this.#loudFrames = 0;
    this.#endSound(false);
  }

  #judge(level: number, at: number): void {
    // A client that stops sending, as push-to-talk does, has paused too.
    if (at - this.heardUntil > PAUSE_MS) this.flush();
    this.heardUntil = at;
    this.#framesSinceSound++;
    const threshold = Math.max(this.#floorWith(level) + ABOVE_FLOOR_DB, QUIETEST_SPEECH_DBFS);
    const sound = this.#sound;
    if (level >= threshold) {
      if (this.#loudFrames++ === 0) this.#loudFrom = at - FRAME_MS;
      if (!sound && this.#loudFrames < ONSET_FRAMES) return;
      const onsetThreshold = sound?.onsetThreshold ?? threshold;
      this.#sound = { onsetThreshold, quietMs: 0, quietestSince: Infinity };
      const afterMs = Math.max(this.#framesSinceSound - this.#loudFrames, 0) * FRAME_MS;
      this.#framesSinceSound = 0;
      return this.listener.sounding(this.#loudFrom, at, level >= threshold + CLEAR_MARGIN_DB, afterMs);
    }
    this.#loudFrames = 0;
    if (!sound) return;
    sound.quietestSince = Math.min(sound.quietestSince, level);
    if ((sound.quietMs += FRAME_MS) >= PAUSE_MS) this.#endSound(sound.quietestSince >= sound.onsetThreshold);
  }

  #endSound(wasNoise: boolean): void {
    if (!this.#sound) return;
    this.#sound = undefined;
    this.listener.ended(wasNoise);
  }

  #floorWith(level: number): number {
    if (this.#block.frames++ === FRAMES_PER_BLOCK) {
      if (this.#blockFloors.push(this.#block.floor) > FLOOR_BLOCKS) this.#blockFloors.shift();
      this.#block = { frames: 1, floor: Infinity };
    }
    this.#block.floor = Math.min(this.#block.floor, level);
    return Math.min(this.#block.floor, ...this.#blockFloors);
  }
}
