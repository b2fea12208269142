import { Track } from "./audio";

/**
 * Plays an agent's media as Twilio does: in order, each chunk as soon as the one before has finished, however fast they
 * arrive. Positions count samples since the call began.
 */
export class Playback {
  readonly track = new Track();
  #bufferedUntil = 0;
  #marks: { name: string; position: number }[] = [];

  get bufferedUntil(): number {
    return this.#bufferedUntil;
  }

  play(samples: Int16Array, now: number): void {
    const position = Math.max(now, this.#bufferedUntil);
    this.track.write(position, samples);
    this.#bufferedUntil = position + samples.length;
  }

  mark(name: string): void {
    this.#marks.push({ name, position: this.#bufferedUntil });
  }

  /** Drops what has not been played. Its marks are due at once. */
  clear(now: number): void {
    this.track.read(now, this.#bufferedUntil).fill(0);
    this.#bufferedUntil = now;
    for (const mark of this.#marks) mark.position = now;
  }

  takeDueMarks(now: number): string[] {
    const due = this.#marks.filter(({ position }) => position <= now);
    this.#marks = this.#marks.slice(due.length);
    return due.map(({ name }) => name);
  }
}
