// Tells the caller when the agent is speaking, so that it can take its turn. No figure comes from this.
import { FRAME_MS } from "./audio";

/** A silence this long ends a stretch of the agent's speech. */
export const STRETCH_GAP_MS = 600;
/** The line's background is the level that a fifth of the last 4 s stay under. */
const BACKGROUND = { frames: 4000 / FRAME_MS, rank: 0.2 };
/** Speech is 8 dB above the background. The bounds are RMS levels: -47 and -22 dBFS. */
const SPEECH = { ratio: 2.5, least: 150, most: 2500 };

export interface Activity {
  /** Of each stretch of speech. */
  startsMs: number[];
  lastHeardMs: number;
}

export class ActivityDetector {
  readonly #levels: number[] = [];

  push(frame: Int16Array): void {
    this.#levels.push(Math.sqrt(frame.reduce((total, sample) => total + sample * sample, 0) / frame.length));
  }

  /** Judged afresh each time, since noise that sets in is taken for speech at first. */
  since(sinceMs: number): Activity {
    const recent = Float32Array.from(this.#levels.slice(-BACKGROUND.frames)).sort();
    const background = recent[Math.floor(BACKGROUND.rank * recent.length)] ?? 0;
    const threshold = Math.min(Math.max(SPEECH.ratio * background, SPEECH.least), SPEECH.most);
    const activity: Activity = { startsMs: [], lastHeardMs: -Infinity };
    for (let frame = Math.max((sinceMs - STRETCH_GAP_MS) / FRAME_MS, 0); frame < this.#levels.length; frame++) {
      if ((this.#levels[frame] ?? 0) < threshold) continue;
      const endMs = (frame + 1) * FRAME_MS;
      if (endMs >= sinceMs && endMs - activity.lastHeardMs > STRETCH_GAP_MS) activity.startsMs.push(endMs);
      activity.lastHeardMs = endMs;
    }
    return activity;
  }
}
