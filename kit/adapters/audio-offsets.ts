/** A few minutes of audio in 20 ms chunks. */
const MOST_CHUNKS = 8192;

/** Turns an offset into the audio of a session, which stands still while none is sent, into a moment. */
export class AudioOffsets {
  #chunks: { fromMs: number; toMs: number; sentAt: number }[] = [];

  sent(ms: number, sentAt: number): void {
    const fromMs = this.#chunks.at(-1)?.toMs ?? 0;
    if (this.#chunks.push({ fromMs, toMs: fromMs + ms, sentAt }) > MOST_CHUNKS)
      this.#chunks = this.#chunks.slice(MOST_CHUNKS / 2);
  }

  /** Undefined for audio that was not seen here. */
  momentOf(offsetMs: number | undefined): number | undefined {
    if (offsetMs === undefined) return undefined;
    // The server rounds its offsets.
    const chunk = this.#chunks.findLast(
      ({ fromMs, toMs }) => (fromMs < offsetMs || fromMs === 0) && offsetMs <= toMs + 1,
    );
    return chunk && chunk.sentAt - Math.max(chunk.toMs - offsetMs, 0);
  }
}
