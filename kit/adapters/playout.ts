/** A jitter buffer hides shorter gaps. */
const SHORTEST_GAP_MS = 60;
const MOST_GAPS = 128;
const LONGEST_MARK_DELAY_MS = 2000;
/** In case a server never says that its audio has stopped. */
const LONGEST_ANSWER_MS = 600_000;

export interface Stretch {
  from: number;
  to: number;
}

/** When one answer plays. Audio is sent faster than real time, so this runs on long after the last chunk. */
export class Playout {
  stoppedAt: number | undefined;
  #queuedMs: number | undefined;
  readonly #stretches: Stretch[] = [];
  /** How far the far end is behind what was sent, by the last mark. */
  #lagMs = 0;
  #marksAwaited = 0;

  get start(): number | undefined {
    return this.stretches[0]?.from;
  }

  /** When the queue runs out, leaving the far end's lag aside. */
  get queuedUntil(): number {
    return Math.min(this.#stretches.at(-1)?.to ?? -Infinity, this.stoppedAt ?? Infinity);
  }

  get end(): number {
    return this.stoppedAt ?? this.queuedUntil + this.#lagMs;
  }

  /** What has played or is still to play, without what a stop dropped. */
  get stretches(): Stretch[] {
    const kept = this.#stretches.filter(({ from }) => from <= this.end);
    return kept.map(({ from, to }, index) => ({ from, to: index === kept.length - 1 ? this.end : to }));
  }

  playedMs(now: number): number {
    const until = this.stoppedAt ?? now;
    const played = this.#stretches.reduce((ms, { from, to }) => ms + Math.max(Math.min(to, until) - from, 0), 0);
    return Math.min(played, this.#queuedMs ?? Infinity);
  }

  isPlaying(now: number): boolean {
    if (this.stoppedAt !== undefined) return false;
    return now < this.end || (this.#marksAwaited > 0 && now < this.queuedUntil + LONGEST_MARK_DELAY_MS);
  }

  /** `from` is when the line is free for it. */
  queue(from: number, ms: number): void {
    if (this.stoppedAt !== undefined) return;
    this.#queuedMs = (this.#queuedMs ?? 0) + ms;
    this.#add(from, from + ms);
  }

  /** For a server that plays the audio itself, and says when it starts and runs out. */
  started(at: number): void {
    if (this.stoppedAt === undefined) this.#add(at, at + LONGEST_ANSWER_MS);
  }

  ranOut(at: number): void {
    const last = this.#stretches.at(-1);
    if (last) last.to = Math.min(last.to, at);
  }

  /** Returns what to call when the far end has played all that is queued now. */
  mark(): (echoedAt: number) => void {
    const due = this.queuedUntil;
    this.#marksAwaited++;
    return (echoedAt) => {
      this.#marksAwaited--;
      // The marks of dropped audio are echoed too, but by then the end is the stop.
      if (this.stoppedAt === undefined) this.#lagMs = Math.min(Math.max(echoedAt - due, 0), LONGEST_MARK_DELAY_MS);
    };
  }

  #add(from: number, to: number): void {
    const stretches = this.#stretches;
    const last = stretches.at(-1);
    if (last && from - last.to < SHORTEST_GAP_MS) last.to = to;
    else if (stretches.push({ from, to }) > MOST_GAPS + 1) this.#closeShortestGap();
  }

  #closeShortestGap(): void {
    const stretches = this.#stretches;
    const gaps = stretches.map(({ to }, index) => (stretches[index + 1]?.from ?? Infinity) - to);
    const shortest = gaps.indexOf(Math.min(...gaps));
    const [before, after] = stretches.slice(shortest);
    if (before && after) stretches.splice(shortest, 2, { from: before.from, to: after.to });
  }
}
