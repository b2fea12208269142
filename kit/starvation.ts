const SENTENCE_END = /[.!?。！？\n]["')\]]*\s*$|[.!?]\s/;

/**
 * Adds up the time in which the answer's audio had run out, the synthesiser had nothing to say, and the LLM was still
 * writing.
 *
 *   LLM    |------------------------------|
 *   TTS       |--|                  |--|
 *   audio       |=======|<-starved->|  |=======|
 */
export class Starvation {
  #totalMs = 0;
  #isKnown = true;
  #hasAudio = false;
  #isInterrupted = false;
  /** When the audio made so far runs out, once it has begun to play. */
  #runsOutAt: number | undefined;
  #unplayedMs = 0;
  #countedUntil = -Infinity;

  #openLlms = 0;
  #llmFrom = Infinity;
  #llmUntil = -Infinity;

  #openTtses = 0;
  #ttsFrom = 0;
  #lastOutputAt: number | undefined;
  /** Since when a whole sentence has waited for any audio. */
  #sentenceAt: number | undefined;
  /** How long the open request took over its first sentence. */
  #responseMs: number | undefined;

  /** Unknown unless an LLM ran and the length of all the audio is known. */
  get totalMs(): number | undefined {
    return this.#isKnown && this.#hasAudio && this.#runsOutAt !== undefined && this.#llmFrom !== Infinity
      ? this.#totalMs
      : undefined;
  }

  llmStarted(at: number): void {
    if (this.#openLlms++ === 0) this.#llmFrom = at;
    this.#llmUntil = Infinity;
  }

  llmEnded(at: number): void {
    if (--this.#openLlms === 0) this.#llmUntil = at;
  }

  ttsStarted(at: number): void {
    if (this.#openTtses++ > 0) return;
    this.#countUntil(at);
    this.#ttsFrom = at;
    this.#lastOutputAt = this.#sentenceAt = this.#responseMs = undefined;
  }

  ttsEnded(at: number): void {
    this.#openTtses--;
    this.#countedUntil = at;
  }

  /** A request that is fed text never says that it is idle. It is taken to be once it is silent for longer than it took to answer. */
  text(at: number, piece: string): void {
    if (this.#sentenceAt !== undefined) return;
    const silentMs = at - (this.#lastOutputAt ?? at);
    if (this.#openTtses === 1 && silentMs > (this.#responseMs ?? Infinity)) this.#countUntil(at);
    if (SENTENCE_END.test(piece)) this.#sentenceAt = at;
  }

  audioMade(at: number, audioMs: number): void {
    this.#hasAudio = true;
    this.#responseMs ??= at - (this.#sentenceAt ?? this.#ttsFrom);
    this.#lastOutputAt = at;
    this.#sentenceAt = undefined;
    if (this.#runsOutAt === undefined) this.#unplayedMs += audioMs;
    else this.#runsOutAt = Math.max(this.#runsOutAt, at) + audioMs;
  }

  audioOfUnknownLength(): void {
    this.#isKnown = false;
  }

  audioDiscarded(audioMs: number): void {
    this.#unplayedMs -= audioMs;
  }

  playbackStarted(at: number): void {
    this.#runsOutAt ??= at + this.#unplayedMs;
  }

  /** Audio that was held back lasts longer than its length says. */
  interrupted(): void {
    this.#isInterrupted = true;
  }

  #countUntil(at: number): void {
    if (this.#runsOutAt === undefined || this.#isInterrupted) return;
    const from = Math.max(this.#runsOutAt, this.#countedUntil, this.#llmFrom);
    this.#totalMs += Math.max(0, Math.min(at, this.#llmUntil) - from);
    this.#countedUntil = at;
  }
}
