import type { Clock } from "@turnscope/kit";
import { FRAME_MS } from "../audio/pcm";
import { LEAD_IN, NOD, NUDGE, TOPICS } from "../engines/simulated/script";
import { callerSpeech, cough } from "../engines/simulated/toy-voice";
import type { Farewell } from "../protocol";
import type { Random } from "../random";
import { ignoreAbort } from "../time";
import type { Phone } from "./phone";

/** How often a caller does each thing, per turn. */
const HABITS = { pausesMidSentence: 0.08, interrupts: 0.08, nods: 0.1, coughs: 0.025 };
const MOST_NUDGES = 2;
/** A mean wait up to `unnoticedMs` earns five stars, and each further `msPerStar` loses one. */
const RATING = { unnoticedMs: 300, msPerStar: 400 };

function ratingOf(waitsMs: number[]): number | undefined {
  if (waitsMs.length === 0) return undefined;
  const meanMs = waitsMs.reduce((total, ms) => total + ms) / waitsMs.length;
  return Math.min(Math.max(Math.round(5 - (meanMs - RATING.unnoticedMs) / RATING.msPerStar), 1), 5);
}

/** A sound that the caller made, and what it meant by it. Times are on the caller's clock. */
export interface Act {
  /** A `lead_in` is the first half of a sentence, and a `nudge` is speaking again after being kept waiting. */
  kind: "question" | "lead_in" | "nudge" | "nod" | "cough";
  from: number;
  until: number;
}

/** A simulated person: asks, pauses, nods, coughs, interrupts, speaks again when kept waiting, and hangs up. */
export class Caller {
  readonly #acts: Act[] = [];
  readonly #waitsMs: number[] = [];

  constructor(
    private readonly phone: Phone,
    private readonly clock: Clock,
    private readonly random: Random,
    /** Makes the caller hang up at the next moment that it is not speaking. */
    private readonly mustLeave: () => boolean,
  ) {}

  async makeCall(): Promise<Act[]> {
    const reason = (await this.#converse().catch(ignoreAbort)) ?? "caller_hung_up";
    this.phone.hangUp({ reason, rating: ratingOf(this.#waitsMs) });
    return this.#acts;
  }

  async #converse(): Promise<Farewell["reason"]> {
    await this.#listen();
    for (let left = Math.round(this.random.between(4, 15)); left > 0; left--) {
      await this.#ask(this.random.pick(TOPICS).question);
      for (let nudges = 0; !(await this.#listen()); nudges++) {
        if (nudges === MOST_NUDGES) return "hung_up_waiting";
        await this.#makeSound("nudge", callerSpeech(NUDGE.question));
      }
    }
    return "completed";
  }

  async #ask(question: string): Promise<void> {
    if (this.random.chance(HABITS.pausesMidSentence)) {
      await this.#makeSound("lead_in", callerSpeech(LEAD_IN));
      await this.#wait(Math.min(this.random.around(330, 0.6), 900));
    }
    await this.#makeSound("question", callerSpeech(question));
  }

  /** Returns when it is time to speak again: false if the caller was kept waiting too long. */
  async #listen(): Promise<boolean> {
    const { phone, random } = this;
    const patienceMs = 1100 + random.around(1300, 0.5);
    await this.#wait(patienceMs, () => phone.isHearing);
    const spoken = this.#acts.at(-1);
    if (spoken) this.#waitsMs.push(this.clock.now() - spoken.until);
    if (!phone.isHearing) return false;

    const isOver = (): boolean => !phone.isAnswerOpen && phone.silenceMs >= 0;
    await this.#wait(random.between(700, 1300), isOver);
    if (phone.silenceMs < 0) {
      if (random.chance(HABITS.interrupts)) return true;
      if (random.chance(HABITS.nods)) await this.#makeSound("nod", callerSpeech(NOD));
      else if (random.chance(HABITS.coughs)) await this.#cough();
    }
    await this.#wait(Infinity, () => isOver() || phone.silenceMs > patienceMs);
    if (!isOver()) return false;
    await this.#wait(200 + random.around(300, 0.5));
    return true;
  }

  /** The agent may stop for it, so the caller gives it time to go on. */
  async #cough(): Promise<void> {
    await this.#makeSound(
      "cough",
      cough(this.random.between(300, 450), () => this.random.between(-1, 1)),
    );
    await this.#wait(1500, () => this.phone.isHearing);
  }

  async #makeSound(kind: Act["kind"], samples: Int16Array): Promise<void> {
    const from = this.clock.now() + this.random.between(0, FRAME_MS);
    const until = this.phone.makeSound(samples, from);
    this.#acts.push({ kind, from, until });
    await this.phone.until(() => this.clock.now() >= until + FRAME_MS);
  }

  async #wait(ms: number, isDone = (): boolean => false): Promise<void> {
    const deadline = this.clock.now() + ms;
    const isOver = (): boolean => this.mustLeave() || !this.phone.isConnected;
    await this.phone.until(() => this.clock.now() >= deadline || isDone() || isOver());
    if (isOver()) throw new DOMException("The call is over", "AbortError");
  }
}
