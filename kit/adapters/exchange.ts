import type { Clock } from "../clock.js";
import type { Turn } from "../turn.js";
import type { Hearing } from "./hearing.js";
import { recordOverlaps, type Interruption } from "./overlaps.js";
import { Playout } from "./playout.js";

/** Ends are dated back, so how often this looks changes no figure. */
const LOOK_EVERY_MS = 250;
/** For a stop or a last chunk that is still on its way. */
const LINGER_MS = 1000;
/** For the words of an interruption, which come late. */
const OVERLAPS_AFTER_MS = 5000;
const PACING_SLACK_MS = 60;
export const GIVE_UP_AFTER_MS = 30_000;

/** Keeps a turn open until its answer has played, was stopped, or is not coming. */
export class Exchange {
  readonly playout = new Playout();
  readonly interruption: Interruption = {};
  state: "open" | "closed" | "recorded" = "open";
  /** More audio may come although no request is running, as after a tool's result. */
  expectsMore = false;
  /** The app has promised more, so a silence from here on is a stall. */
  isOwedMore = false;
  /** All the audio that a model made for this turn. */
  generatedMs = 0;
  /** How much of it was heard, where the app knows better than the playout. */
  heardMs: number | undefined;
  #running = 0;
  #isSuperseded = false;
  #hasSentAudio = false;
  readonly #openedAt: number;
  #cancelTimer: () => void;

  constructor(
    readonly turn: Turn,
    private readonly clock: Clock,
    private readonly hearing: Hearing,
  ) {
    this.#openedAt = clock.now();
    this.#cancelTimer = clock.after(LOOK_EVERY_MS, () => this.#look());
  }

  get isPlaying(): boolean {
    return this.playout.isPlaying(this.clock.now());
  }

  /** Playing, or between two chunks of a sender that paces its audio. */
  get isSounding(): boolean {
    return this.playout.isPlaying(this.clock.now() - PACING_SLACK_MS);
  }

  /** Neither over nor stopped, so it can take more audio. */
  get isLive(): boolean {
    return this.state === "open" && this.playout.stoppedAt === undefined;
  }

  /** Whether output that begins now belongs to this turn. */
  get awaitsOutput(): boolean {
    return this.isLive && (this.expectsMore || this.playout.start === undefined);
  }

  /** A request or a tool has started. Returns what to call, once, when it is over. */
  hold(): () => void {
    this.#running++;
    return () => this.#running--;
  }

  /** Call it after adding to the playout. */
  audioAdded(): void {
    const start = this.#hasSentAudio ? undefined : this.playout.start;
    // Audio that waits behind an earlier answer may yet be dropped.
    if (start === undefined || start > this.clock.now()) return;
    this.#hasSentAudio = true;
    this.turn.audioSent(start);
  }

  /** A later turn has begun. What is playing or running here may still go on. */
  supersede(): void {
    this.#isSuperseded = true;
    if (this.#running > 0 && !this.isPlaying) this.isOwedMore = true;
  }

  /** The call is over. */
  finish(): void {
    if (this.state === "open") this.#close();
    if (this.state === "closed") this.#recordOverlaps();
  }

  #look(): void {
    this.audioAdded();
    if (this.#isDone()) this.#close();
    else this.#cancelTimer = this.clock.after(LOOK_EVERY_MS, () => this.#look());
  }

  #isDone(): boolean {
    const quietMs = this.clock.now() - Math.max(this.playout.end, this.#openedAt);
    if (this.isPlaying || quietMs < LINGER_MS) return false;
    const isAwaited = this.#running > 0 || (this.awaitsOutput && !this.#isSuperseded);
    return !isAwaited || quietMs >= GIVE_UP_AFTER_MS;
  }

  #close(): void {
    const { turn, playout } = this;
    const now = this.clock.now();
    this.#cancelTimer();
    this.audioAdded();
    this.state = "closed";
    this.#cancelTimer = this.clock.after(OVERLAPS_AFTER_MS, () => this.#recordOverlaps());

    const played = playout.stretches.filter(({ from }) => from <= now);
    for (const [index, { to }] of played.slice(0, -1).entries()) {
      turn.audioPaused(to);
      turn.audioSent(played[index + 1]?.from);
    }
    const lastAudio = Math.min(played.at(-1)?.to ?? now, now);
    const isLeftWaiting = (this.isOwedMore || this.#running > 0) && playout.stoppedAt === undefined && lastAudio < now;
    if (isLeftWaiting) turn.audioPaused(lastAudio);
    turn.observes(this.hearing.observes);
    turn.heard(this.heardMs ?? playout.playedMs(now));
    turn.end(isLeftWaiting ? now : lastAudio);
  }

  #recordOverlaps(): void {
    this.#cancelTimer();
    this.state = "recorded";
    recordOverlaps(this.turn, this.playout, this.hearing.sounds, this.interruption, this.clock.now());
  }
}
