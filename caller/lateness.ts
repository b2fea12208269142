import { formatMs, formatShare } from "../lib/base/wording";
import { FRAME_MS, toMs } from "./audio";
import type { Call } from "./call";

/** Timings are meant to be good to `lateMs`. A rare longer stall spoils one turn at most, unless it is `worstMs`. */
const TOLERATED = { lateMs: 50, share: 0.01, worstMs: 300 };

/** Whether this machine kept up with real time. While it is stalled, the agent's audio is also received late. */
export class Lateness {
  #frames = 0;
  #late = 0;
  #worstMs = 0;

  add({ recording, lateFrames }: Pick<Call, "recording" | "lateFrames">): this {
    this.#frames += toMs(recording.said.length) / FRAME_MS;
    for (const { lateMs } of lateFrames) {
      if (lateMs > TOLERATED.lateMs) this.#late++;
      this.#worstMs = Math.max(this.#worstMs, lateMs);
    }
    return this;
  }

  /** Null if it did. */
  get warning(): string | null {
    if (this.#late <= TOLERATED.share * this.#frames && this.#worstMs <= TOLERATED.worstMs) return null;
    return (
      `This machine was too slow to trust these timings: ${formatShare(this.#late / this.#frames)} of the caller's audio ` +
      `left over ${formatMs(TOLERATED.lateMs)} late, and at worst ${formatMs(this.#worstMs)}.`
    );
  }
}
