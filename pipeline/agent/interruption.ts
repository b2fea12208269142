import type { Overlap, OverlapStrategy } from "@turnscope/kit";
import type { Answer } from "./answer";

/** A shorter sound is taken for a backchannel until its words are known. Ducking buys time to be surer. */
const BARGE_IN_MS: Record<OverlapStrategy, number> = { stop: 240, handover: 240, duck: 500 };
const DUCKED_VOLUME = 0.25;
const MURMUR = /^(m+|hm+|uh|um|ah|oh)$/;
/** Over the agent's voice these are a nod. After it, they are an answer. */
const ASSENT = /^(m+-?hm+|uh-?huh|yeah|yep|yes|ok|okay|right|sure|i|see|got|it)$/;

const wordsOf = (transcript: string): string[] => transcript.toLowerCase().match(/[\p{L}\d][\p{L}\d'-]*/gu) ?? [];

/** What a sound from the caller does to the agent's latest answer, which may be to come, playing or over. */
export class Interruption {
  /** Absent if the agent was silent when the sound began. */
  readonly #overlap: Overlap | undefined;
  #state: "undecided" | "stopping" | "stopped" = "undecided";
  /** It stopped an answer that had more to say. */
  #cutIn = false;

  constructor(
    private readonly answer: Answer,
    private readonly strategy: OverlapStrategy,
    at: number,
  ) {
    if (!answer.playout.hasTheFloor) return;
    this.#overlap = answer.turn.overlap({ at, strategy });
    if (strategy === "duck") answer.playout.volume = DUCKED_VOLUME;
  }

  hasLasted(ms: number): void {
    if (ms >= BARGE_IN_MS[this.strategy] && this.#state === "undecided") this.#bargeIn(this.strategy);
  }

  /** Settles it by the words, which are undefined if recognition failed. True means that they want an answer. */
  settle(transcript: string | undefined, soundEndedAt: number | undefined): boolean {
    const words = transcript === undefined ? undefined : wordsOf(transcript);
    const wantsAnswer = words?.some((word) => !this.#isNod(word)) ?? (!this.#overlap || this.#state !== "undecided");
    this.answer.playout.volume = 1;
    if (wantsAnswer || this.#state === "stopping") this.#bargeIn("stop");
    this.#overlap?.end({ words: words?.length, at: soundEndedAt });
    return wantsAnswer;
  }

  #isNod(word: string): boolean {
    const hadMoreToSay = this.#state === "undecided" ? this.#hasMoreToSay() : this.#cutIn;
    return MURMUR.test(word) || (hadMoreToSay && ASSENT.test(word));
  }

  #hasMoreToSay(): boolean {
    const { isEnding, isOver } = this.answer.playout;
    return this.#overlap !== undefined && !isEnding && !isOver;
  }

  #bargeIn(strategy: OverlapStrategy): void {
    const { isOver, isPlaying } = this.answer.playout;
    const overlap = isOver ? undefined : this.#overlap;
    if (this.#state === "undecided") this.#cutIn = this.#hasMoreToSay();
    overlap?.detected();
    const fellSilent = (): void => {
      this.#state = "stopped";
      overlap?.audioStopped();
    };
    this.#state = "stopping";
    if (strategy === "handover" && isPlaying) return this.answer.handOver(fellSilent);
    this.answer.interrupt();
    fellSilent();
  }
}
