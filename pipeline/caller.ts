import type { Clock } from "@turnscope/kit";
import type { AgentEnd, CallerEnd } from "./line";
import type { Random } from "./random";
import { spokenMs, TOPICS } from "./script";
import { ignoreAbort, sleep } from "./time";

/** How often a caller does each thing, per turn. */
const HABITS = { pausesMidSentence: 0.06, interrupts: 0.06, backchannels: 0.08, coughs: 0.012 };

/** A simulated person: asks, waits, sometimes interrupts, speaks again when kept waiting, and hangs up. */
export class Caller implements CallerEnd {
  #isHearingAnswer = false;
  #stoppedSpeakingAt: number | undefined;
  #onChange: (() => void) | undefined;
  readonly #bufferMs: number;

  constructor(
    private readonly agent: AgentEnd,
    private readonly clock: Clock,
    private readonly random: Random,
    private readonly signal: AbortSignal | undefined,
  ) {
    this.#bufferMs = random.pick([20, 30, 40]);
  }

  answerStarted(answerId: number): void {
    const [since, arrivedAt] = [this.#stoppedSpeakingAt, this.clock.now()];
    this.clock.after(this.#bufferMs, () => {
      const now = this.clock.now();
      if (since !== undefined)
        this.agent.played(answerId, { waitMs: Math.ceil(now - since), bufferMs: Math.floor(now - arrivedAt) });
      this.#hear(true);
    });
  }

  answerEnded(): void {
    this.clock.after(this.#bufferMs, () => this.#hear(false));
  }

  async makeCall(): Promise<void> {
    await this.#converse().catch(ignoreAbort);
    this.agent.hungUp();
  }

  async #converse(): Promise<void> {
    await this.#listen();
    for (let left = Math.round(this.random.between(4, 15)); left > 0; left--) {
      await this.#ask(this.random.pick(TOPICS).question);
      await this.#listen();
    }
  }

  async #ask(question: string): Promise<void> {
    if (this.random.chance(HABITS.pausesMidSentence)) {
      await this.#makeSound("I was wondering,", 800);
      await this.#wait(this.random.around(330, 0.6));
    }
    await this.#makeSound(question, spokenMs(question) * this.random.around(1, 0.15));
    this.#stoppedSpeakingAt = this.clock.now();
  }

  /** Returns when it is time to speak again. */
  async #listen(): Promise<void> {
    const patienceMs = this.random.around(2600, 0.35);
    if (!(await this.#untilHearing(true, patienceMs))) return;
    if (!(await this.#untilHearing(false, this.random.between(700, 1400)))) {
      if (this.random.chance(HABITS.interrupts)) return;
      if (this.random.chance(HABITS.backchannels)) await this.#makeSound("mhm", this.random.between(150, 230));
      else if (this.random.chance(HABITS.coughs)) await this.#makeSound("", this.random.between(300, 450));
    }
    await this.#untilHearing(false, 30_000);
    await this.#wait(300 + this.random.around(350, 0.5));
  }

  async #makeSound(speech: string, ms: number): Promise<void> {
    this.#stoppedSpeakingAt = undefined;
    this.agent.soundStarted();
    await this.#wait(ms);
    this.agent.soundEnded(speech);
  }

  #wait(ms: number): Promise<void> {
    return sleep(this.clock, ms, this.signal);
  }

  #hear(isHearing: boolean): void {
    this.#isHearingAnswer = isHearing;
    this.#onChange?.();
  }

  /** Resolves to false if the time runs out first. */
  async #untilHearing(wanted: boolean, timeoutMs: number): Promise<boolean> {
    this.signal?.throwIfAborted();
    if (this.#isHearingAnswer === wanted) return true;
    await new Promise<void>((resolve) => {
      const stopWaiting = (): void => {
        cancelTimeout();
        this.signal?.removeEventListener("abort", stopWaiting);
        this.#onChange = undefined;
        resolve();
      };
      const cancelTimeout = this.clock.after(timeoutMs, stopWaiting);
      this.signal?.addEventListener("abort", stopWaiting);
      this.#onChange = stopWaiting;
    });
    return this.#isHearingAnswer === wanted;
  }
}
