import { systemClock, type Clock } from "../clock.js";
import type { Conversation, ConversationOptions } from "../conversation.js";
import type { Turnscope } from "../start.js";
import type { Turn } from "../turn.js";
import { Exchange } from "./exchange.js";
import { Hearing, type CommittedAudio } from "./hearing.js";

const MOST_EXCHANGES = 16;
/** The signs of one interruption, from the server and from the app, come within this of each other. */
const SAME_INTERRUPTION_MS = 1000;
/** A sound made over an answer, and not committed within this, was not taken up. */
const IGNORED_AFTER_MS = 3000;

export interface AdapterOptions extends ConversationOptions {
  /** Only if `startTurnscope` was given a clock: the same one. */
  clock?: Clock;
}

/** One call as all adapters see it: what the user said, and the turns whose answers share the line. */
export class Dialogue {
  readonly clock: Clock;
  readonly hearing = new Hearing();
  isOver = false;
  /** For an adapter that holds a turn which is not yet an exchange. */
  beforeEnd: (() => void) | undefined;
  #conversation: Conversation | undefined;
  #exchanges: Exchange[] = [];
  #lastAudioEnd = -Infinity;
  #assumedStop: Exchange | undefined;
  /** Committed before the app's own detector had reported the end of speech. */
  #awaitingSpeechEnd: { turn: Turn; committedAt: number } | undefined;

  constructor(
    private readonly turnscope: Turnscope,
    private readonly options: AdapterOptions,
  ) {
    this.clock = options.clock ?? systemClock;
  }

  /** Starts the conversation, unless it has started. An id in the options wins over the vendor's. */
  open(vendorId?: string): Conversation {
    return (this.#conversation ??= this.turnscope.conversation({ ...this.options, id: this.options.id ?? vendorId }));
  }

  get latest(): Exchange | undefined {
    return this.#exchanges.at(-1);
  }

  /** The answer that the user hears now. */
  get playing(): Exchange | undefined {
    return this.#exchanges.find((exchange) => exchange.isPlaying);
  }

  /** The answer that was stopped last, unless it is too late to add to its overlaps. */
  get stopped(): Exchange | undefined {
    return this.#exchanges.findLast(({ state, playout }) => state !== "recorded" && playout.stoppedAt !== undefined);
  }

  /** The user has finished. `noticedAt` stands in for the start of speech that was not heard here. */
  commit(audio: CommittedAudio, { turn, noticedAt }: { turn?: Turn; noticedAt?: number } = {}): Exchange {
    const now = this.clock.now();
    const utterance = this.hearing.claim(audio);
    const end = utterance?.end;
    const lastAudioEnd = Math.max(this.#lastAudioEnd, ...this.#exchanges.map(({ playout }) => playout.end));
    const wasIgnored =
      audio.from === undefined && end !== undefined && end < Math.min(lastAudioEnd, now - IGNORED_AFTER_MS);
    turn ??= this.open().userTurn((wasIgnored ? undefined : utterance?.start) ?? noticedAt ?? now);
    if (end !== undefined && !wasIgnored) turn.speechEnded(end);
    if (utterance?.pausesMs && !wasIgnored) turn.pauses(utterance.pausesMs);
    turn.committed(now);
    this.#awaitingSpeechEnd = utterance && end === undefined ? { turn, committedAt: now } : undefined;
    return this.adopt(turn);
  }

  adopt(turn: Turn): Exchange {
    for (const earlier of this.#exchanges) {
      earlier.supersede();
      if (earlier.state !== "open") this.#lastAudioEnd = Math.max(this.#lastAudioEnd, earlier.playout.end);
    }
    this.#exchanges = this.#exchanges.filter(({ state }) => state !== "recorded");
    const exchange = new Exchange(turn, this.clock, this.hearing);
    if (this.#exchanges.push(exchange) > MOST_EXCHANGES) this.#exchanges.shift()?.finish();
    return exchange;
  }

  /** The turn for output that begins now: the one that waits for it, else a turn of the agent's own. */
  answering(): Exchange {
    return this.latest?.awaitsOutput ? this.latest : this.adopt(this.open().agentTurn());
  }

  speechEnded(at: number): void {
    const sound = this.hearing.speechEnded(at);
    const awaiting = this.#awaitingSpeechEnd;
    this.#awaitingSpeechEnd = undefined;
    if (sound?.isClaimed && awaiting && at <= awaiting.committedAt) awaiting.turn.speechEnded(at);
  }

  /** Audio was sent. It plays as soon as all that was sent before it has. */
  play(exchange: Exchange, ms: number): void {
    if (exchange.state !== "open" || ms <= 0) return;
    const freeAt = Math.max(this.clock.now(), ...this.#exchanges.map(({ playout }) => playout.queuedUntil));
    exchange.playout.queue(freeAt, ms);
    exchange.audioAdded();
  }

  /** A server has begun to play this answer itself. */
  serverPlays(exchange: Exchange): void {
    if (exchange.state !== "open") return;
    exchange.playout.started(this.clock.now());
    exchange.audioAdded();
  }

  /** Returns the answer that was interrupted, if any. */
  interruptionDetected(): Exchange | undefined {
    const exchange = this.playing ?? this.justStopped;
    if (!exchange) return undefined;
    if (exchange.isPlaying || exchange.interruption.detectedAt === undefined)
      exchange.interruption.detectedAt = this.clock.now();
    return exchange;
  }

  get justStopped(): Exchange | undefined {
    const { stopped } = this;
    return stopped && this.clock.now() - stopped.playout.end < SAME_INTERRUPTION_MS ? stopped : undefined;
  }

  /** All the audio that has not yet played is dropped. */
  stop(at = this.clock.now()): void {
    const assumed = this.justStopped === this.#assumedStop ? this.#assumedStop : undefined;
    this.#assumedStop = undefined;
    if (assumed) assumed.playout.stoppedAt = at;
    for (const { playout } of this.#exchanges) if (playout.isPlaying(at)) playout.stoppedAt = at;
  }

  /** The server has told the app to stop. A sign that the app did so, shortly after, moves the stop there. */
  assumeStop(): void {
    const { playing } = this;
    if (!playing) return;
    this.stop();
    this.#assumedStop = playing;
  }

  end(reason?: string): void {
    this.isOver = true;
    this.beforeEnd?.();
    for (const exchange of this.#exchanges.splice(0)) exchange.finish();
    this.open().end(reason);
  }
}
