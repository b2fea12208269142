import { FRAME_MS } from "../audio/pcm";

/** Longer than the kit lets a turn wait. */
const REMEMBERED_FRAMES = 40_000 / FRAME_MS;
const FRAMES_COMPARED = 4;

/** Turns a place in the microphone's audio back into a time, so that client and agent mean the same end of speech. */
export class MicrophoneClock {
  /** For each recent frame: when the audio would have begun, going by that frame. */
  readonly #origins = new Float64Array(REMEMBERED_FRAMES);
  #frames = 0;

  get positionMs(): number {
    return this.#frames * FRAME_MS;
  }

  add(endedAt: number): void {
    this.#origins[this.#frames++ % REMEMBERED_FRAMES] = endedAt - this.positionMs;
  }

  timeOf(positionMs: number | undefined): number | undefined {
    if (positionMs === undefined) return undefined;
    const first = Math.max(Math.ceil(positionMs / FRAME_MS) - 1, 0);
    if (first >= this.#frames || first < this.#frames - REMEMBERED_FRAMES) return undefined;
    // A busy thread can stamp a frame late, but never early.
    let origin = Infinity;
    for (let frame = first; frame < Math.min(first + FRAMES_COMPARED, this.#frames); frame++)
      origin = Math.min(origin, this.#origins[frame % REMEMBERED_FRAMES] ?? Infinity);
    return origin + positionMs;
  }
}
