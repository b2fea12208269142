import type { Turn } from "../turn.js";
import { GIVE_UP_AFTER_MS, type Exchange } from "./exchange.js";
import { TwilioAdapter } from "./twilio.js";

/** A sound that ended longer ago is not the one that a recogniser is starting on. */
const LATEST_TRANSCRIPT_MS = 2000;

/** A turn whose speech and audio the adapter records. You add its requests. */
export type TurnStages = Pick<Turn, "id" | "asr" | "llm" | "tts" | "tool">;

/** A Twilio media stream in front of a pipeline of your own, which says where its turns begin and end. */
export class TwilioCascadeAdapter extends TwilioAdapter {
  #uncommitted: { turn: Turn; openedAt: number; cancelTimer: () => void } | undefined;
  readonly #exchanges = new WeakMap<TurnStages, Exchange>();

  /** The turn of what the caller is saying, for a recogniser that starts before the commit. The same until then. */
  userTurn(): TurnStages {
    this.#giveUpIfTriedAgain();
    if (this.#uncommitted) return this.#uncommitted.turn;
    const { dialogue } = this;
    const now = dialogue.clock.now();
    const utterance = dialogue.hearing.find({ until: now });
    const isRecent = now - (utterance?.end ?? now) <= LATEST_TRANSCRIPT_MS;
    const turn = dialogue.open().userTurn(isRecent ? utterance?.start : now);
    if (dialogue.isOver) turn.discard();
    else this.#awaitCommit(turn);
    dialogue.beforeEnd = () => this.#giveUp();
    return turn;
  }

  /** You decided that the caller has finished. The audio sent from here on answers them. */
  commit(): TurnStages {
    if (this.dialogue.isOver) return this.userTurn();
    return this.#await(this.dialogue.commit({ until: this.dialogue.clock.now() }, { turn: this.#take() }));
  }

  /** The sound that `userTurn` began was no utterance. */
  discard(): void {
    this.#take()?.discard();
    for (const sound of this.dialogue.hearing.sounds) sound.isClaimed ||= sound.isOver;
  }

  /** The agent is about to speak unasked. Without this call such audio still makes a turn, but one with no requests. */
  agentTurn(): TurnStages {
    if (this.dialogue.isOver) return this.userTurn();
    return this.#await(this.dialogue.adopt(this.dialogue.open().agentTurn()));
  }

  /** You will send no more audio for this turn. It ends when that audio has played; until then a silence is a stall. */
  answerSent(turn: TurnStages): void {
    const exchange = this.#exchanges.get(turn);
    if (exchange) exchange.expectsMore = exchange.isOwedMore = false;
  }

  /** How many words you recognised in the last interruption. None makes it a false barge-in. */
  interruptionWords(words: number): void {
    const { stopped } = this.dialogue;
    this.dialogue.hearing.countsWords = true;
    if (stopped) stopped.interruption.words = words;
  }

  protected override goesOn(speaking: Exchange): boolean {
    return speaking.isSounding && speaking.expectsMore;
  }

  #await(exchange: Exchange): Turn {
    exchange.expectsMore = exchange.isOwedMore = true;
    this.#exchanges.set(exchange.turn, exchange);
    return exchange.turn;
  }

  #awaitCommit(turn: Turn): void {
    const { clock, hearing } = this.dialogue;
    const look = (): void => (hearing.ongoing ? this.#awaitCommit(turn) : this.#giveUp());
    this.#uncommitted = {
      turn,
      openedAt: this.#uncommitted?.openedAt ?? clock.now(),
      cancelTimer: clock.after(GIVE_UP_AFTER_MS, look),
    };
  }

  /** Speech after a long wait is a new utterance. Folded into the old one, it would hide the wait. */
  #giveUpIfTriedAgain(): void {
    const { sounds } = this.dialogue.hearing;
    const waited = sounds.findLast(
      ({ to, isClaimed }, index) => !isClaimed && (sounds[index + 1]?.from ?? to) - to > LATEST_TRANSCRIPT_MS,
    );
    if (!waited || waited.to < (this.#uncommitted?.openedAt ?? Infinity) - LATEST_TRANSCRIPT_MS) return;
    this.#giveUp(waited);
    this.dialogue.hearing.claimBegunBy(waited.from);
  }

  /** With the end of speech, a recogniser that hung shows as an unanswered turn. */
  #giveUp(sound = this.dialogue.hearing.sounds.at(-1)): void {
    const turn = this.#take();
    if (sound?.isOver && sound.isClear && !sound.isClaimed) turn?.speechEnded(sound.to);
    turn?.end();
  }

  #take(): Turn | undefined {
    const uncommitted = this.#uncommitted;
    this.#uncommitted = undefined;
    uncommitted?.cancelTimer();
    return uncommitted?.turn;
  }
}
