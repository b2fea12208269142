// Gemini does not say when it has decided that the user has finished, and a request cannot be dated back. So every
// pause opens a turn on trial, which the model's answer confirms and anything else discards:
//
//   sound ▇▇▇▇   ▇▇▇▇▇▇          answer ▇▇▇▇▇▇
//              ^ discarded
//                       ^ confirmed ────^
import type { StageOptions } from "../stage-facts.js";
import type { Stage } from "../stage.js";
import type { Turn } from "../turn.js";
import type { Dialogue } from "./dialogue.js";
import { GIVE_UP_AFTER_MS } from "./exchange.js";
import type { Sound } from "./hearing.js";
import { ModelRequest } from "./model-request.js";

/** After a longer pause the user is trying again, not going on. */
const LONGEST_PAUSE_MS = 2000;
/** A sound this short, this long after transcribed speech, may be a cough in the wait for the answer. */
const [LONGEST_COUGH_MS, SHORTEST_WAIT_MS] = [500, 600];

interface Presumed {
  turn: Turn;
  stage: Stage;
  sound: Sound;
  /** Known to be speech, so that it is a turn even with no answer. */
  isSpeech: boolean;
  /** The answer may be to this sound or to the speech before it, so its latency is unknown. */
  isInDoubt: boolean;
  cancelTimer: () => void;
}

export class PresumedTurns {
  #current: Presumed | undefined;
  #transcribedSound: Sound | undefined;

  constructor(
    private readonly dialogue: Dialogue,
    private readonly options: StageOptions,
  ) {}

  get exists(): boolean {
    return this.#current !== undefined;
  }

  get isSpeech(): boolean {
    return this.#current?.isSpeech ?? false;
  }

  /** The user has paused after this sound. */
  paused(sound: Sound): void {
    const { dialogue } = this;
    const earlier = this.#current;
    if (earlier?.sound === sound) return;
    const goesOn = earlier !== undefined && sound.from - earlier.sound.to <= LONGEST_PAUSE_MS;
    if (goesOn) this.discard();
    else this.giveUp();

    const utterance = dialogue.hearing.find({ until: sound.to, isCutByApp: true });
    if (!utterance) return;
    const turn = dialogue.open().userTurn(utterance.start);
    const hasWords = dialogue.hearing.isToldByApp || this.#transcribedSound === sound;
    const followsSpeech = earlier?.isSpeech === true && sound.from - earlier.sound.to > SHORTEST_WAIT_MS;
    this.#current = {
      turn,
      stage: turn.llm(this.options),
      sound,
      isSpeech: hasWords || (goesOn && earlier.isSpeech),
      isInDoubt: !hasWords && followsSpeech && sound.to - sound.from < LONGEST_COUGH_MS,
      cancelTimer: dialogue.clock.after(GIVE_UP_AFTER_MS, () => this.giveUp()),
    };
  }

  /** The server found words in the latest sound. */
  transcribed(): void {
    this.#transcribedSound = this.dialogue.hearing.ongoing;
    if (this.#current && !this.#transcribedSound) [this.#current.isSpeech, this.#current.isInDoubt] = [true, false];
  }

  /** The model has answered, or failed to. */
  confirm(): ModelRequest | undefined {
    const presumed = this.#take();
    if (!presumed) return undefined;
    this.dialogue.hearing.claim({ until: presumed.sound.to, isCutByApp: true });
    if (presumed.sound.isClear && !presumed.isInDoubt) presumed.turn.speechEnded(presumed.sound.to);
    return new ModelRequest(this.dialogue.adopt(presumed.turn), presumed.stage);
  }

  /** No answer came. Speech stays as an unanswered turn; a sound that may have been a noise does not. */
  giveUp(): void {
    if (!this.isSpeech) return this.discard();
    const request = this.confirm();
    request?.cancel();
    request?.exchange.finish();
  }

  discard(): void {
    this.#take()?.turn.discard();
  }

  #take(): Presumed | undefined {
    const presumed = this.#current;
    this.#current = undefined;
    presumed?.cancelTimer();
    return presumed;
  }
}
