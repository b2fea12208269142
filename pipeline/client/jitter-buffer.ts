import { FRAME_MS } from "../audio/pcm";

const [LEAST_DELAY_MS, FIRST_DELAY_MS, MOST_DELAY_MS] = [20, 40, 240];
const MARGIN_MS = 5;
/** For each frame. It halves the memory of a late one after about 3 s of audio. */
const FORGETTING = 0.995;

/** Decides when each frame plays: as early as the network's recent lateness allows. */
export class JitterBuffer {
  /** The smoothed change in transit time from frame to frame, as RTP defines jitter. */
  jitterMs = 0;
  /** When the audio scheduled so far will have played. */
  #playsUntil = -Infinity;
  #recentLatenessMs = FIRST_DELAY_MS - MARGIN_MS;
  /** `dueAt` is when the next frame would arrive if it were as quick as the quickest of this run. */
  #run: { dueAt: number; lastArrival: number } | undefined;

  get delayMs(): number {
    return Math.min(Math.max(this.#recentLatenessMs + MARGIN_MS, LEAST_DELAY_MS), MOST_DELAY_MS);
  }

  schedule(arrival: number): { playAt: number; isUnderrun: boolean } {
    const run = this.#run;
    if (run) {
      this.jitterMs += (Math.abs(arrival - run.lastArrival - FRAME_MS) - this.jitterMs) / 16;
      this.#recentLatenessMs = Math.max(arrival - run.dueAt, this.#recentLatenessMs * FORGETTING);
    }
    this.#run = { dueAt: Math.min(run?.dueAt ?? arrival, arrival) + FRAME_MS, lastArrival: arrival };

    const isUnderrun = run !== undefined && arrival > this.#playsUntil;
    // The delay changes only in silence, so that speech is never stretched or clipped.
    const earliest = run ? (isUnderrun ? arrival + LEAST_DELAY_MS : -Infinity) : arrival + this.delayMs;
    const playAt = Math.max(this.#playsUntil, earliest);
    this.#playsUntil = playAt + FRAME_MS;
    return { playAt, isUnderrun };
  }

  /** The sender has stopped, so the wait for the next frame says nothing about the network. */
  endRun(): void {
    this.#run = undefined;
  }

  /** Returns how much audio was still to play. */
  flush(now: number): number {
    const droppedMs = Math.max(this.#playsUntil - now, 0);
    this.#playsUntil = -Infinity;
    this.endRun();
    return droppedMs;
  }
}
