import type { Span } from "@opentelemetry/api";
import { Answer } from "./answer.js";
import { ATTRIBUTE, EVENT, SPAN } from "./convention.js";
import { Overlap, type OverlapKind, type OverlapStrategy } from "./overlap.js";
import type { Pace } from "./pace.js";
import { formatPauses } from "./pauses.js";
import { recordPlayback, type PlaybackReport } from "./playback.js";
import { inside, setIfKnown, type Recorder } from "./recorder.js";
import { SentAudio } from "./sent-audio.js";
import type { RequestOptions } from "./stage-facts.js";
import { Stage, type StageHost } from "./stage.js";
import { amount, label, moment } from "./values.js";
import { Watchdog } from "./watchdog.js";

/** Spans leave only when they end, so a hung engine would otherwise never be seen. */
const GIVE_UP_AFTER_MS = 30_000;
/** With no audio lengths to go by, an engine that has given nothing for this long has left the caller in silence. */
const SURELY_STALLED_MS = 5000;

/** One user utterance and the agent's answer. Each `at` is milliseconds since the epoch, and defaults to now. */
export class Turn {
  readonly #host: StageHost;
  readonly #watchdog: Watchdog;
  readonly #audio = new SentAudio();
  #speechEnd: number | undefined;
  #committed: number | undefined;
  #heardMs: number | undefined;
  /** When the answer was stopped, unless it went on afterwards. */
  #cutAt: number | undefined;
  #hasPlayback = false;
  #isOver = false;

  constructor(
    private readonly span: Span,
    private readonly recorder: Recorder,
    private readonly onEnd: (turn: Turn) => void,
    initiator: "user" | "agent",
  ) {
    this.#host = { parent: inside(span), recorder, answer: new Answer(), openStages: new Set() };
    this.#watchdog = new Watchdog(recorder.clock, GIVE_UP_AFTER_MS, () => this.#giveUpIfStuck());
    if (initiator === "agent") this.#watchForSilence();
  }

  /** The id that Turnscope's API and its turn page use. */
  get id(): string {
    const { traceId, spanId } = this.span.spanContext();
    return `${traceId}-${spanId}`;
  }

  /** When the last speech sample arrived, not when the detector noticed. Call it at every pause: the last one counts. */
  speechEnded(at?: number): void {
    const now = this.recorder.clock.now();
    // Now is no stand-in for a bad time here: it would hide the detector's delay.
    this.#speechEnd = at === undefined ? now : moment(at);
    this.#watchForSilence(now);
  }

  /** The silences within the utterance, after which the user went on. Call it only if you see all of 100 ms or more. */
  pauses(lengthsMs: readonly number[]): void {
    if (!this.#isOver) setIfKnown(this.span, ATTRIBUTE.pausesMs, formatPauses(lengthsMs));
  }

  /** The agent decided that the user has finished. */
  committed(at?: number): void {
    const now = this.recorder.clock.now();
    this.#committed = moment(at) ?? now;
    this.#watchForSilence(now);
  }

  asr(options?: RequestOptions): Stage {
    return new Stage(this.#host, "asr", options);
  }

  /** For a speech-to-speech model too, whose first output is its first audio. */
  llm(options?: RequestOptions): Stage {
    return new Stage(this.#host, "llm", options);
  }

  /** Call it when the first text is sent, not when the connection opens. */
  tts(options?: RequestOptions): Stage {
    if (this.#audio.state === "playing" && !this.#isOver) this.#watchdog.restart(this.recorder.clock.now());
    return new Stage(this.#host, "tts", options);
  }

  tool(name: string, options?: Pick<RequestOptions, "signal">): Stage {
    return new Stage(this.#host, "tool", options, label(name));
  }

  /** Audio is going out. It is safe to call for every chunk: only the first, and the first after a pause, count. */
  audioSent(at?: number): void {
    if (this.#cutAt !== undefined && this.recorder.time(at) > this.#cutAt) this.#cutAt = undefined;
    if (this.#audio.state === "playing" || this.#isOver) return;
    const sentAt = this.recorder.time(at);
    this.#audio.sent(sentAt);
    this.#watchdog.restart(this.recorder.clock.now());
    this.#host.answer.hasBegunToPlay = true;
    this.#host.answer.starvation.playbackStarted(sentAt);
  }

  /** The audio ran out, or was held, before the answer was over. */
  audioPaused(at?: number): void {
    if (this.#audio.state !== "playing" || this.#isOver) return;
    this.#audio.paused(this.recorder.time(at));
    this.#watchForSilence();
  }

  /** Send this to the browser's `measureStreams` just after the first `audioSent`. */
  cue(): { turn: string; gapMs?: number } {
    const gapMs = (this.#audio.firstAt ?? NaN) - (this.#speechEnd ?? NaN);
    return gapMs >= 0 ? { turn: this.id, gapMs } : { turn: this.id };
  }

  /** How much of the answer's audio the caller heard. Call it before `end`, if the answer was cut. */
  heard(ms: number): void {
    this.#heardMs = amount(ms);
  }

  /** The kinds of overlap that your code can tell. The others then show as not reported, and not as 0. */
  observes(kinds: readonly OverlapKind[]): void {
    if (!this.#isOver && Array.isArray(kinds))
      this.span.setAttribute(ATTRIBUTE.observes, kinds.flatMap((kind) => label(kind) ?? []).join(","));
  }

  overlap(sound?: { at?: number; strategy?: OverlapStrategy }): Overlap {
    const span = this.recorder.start(SPAN.overlap, this.#host.parent, this.recorder.time(sound?.at));
    setIfKnown(span, ATTRIBUTE.overlapStrategy, label(sound?.strategy));
    return new Overlap(span, this.recorder, (at) => {
      this.#cutAt = at;
      this.#host.answer.starvation.interrupted();
    });
  }

  /** May be called after the turn has ended. The first report counts. */
  playback(report: PlaybackReport): void {
    if (this.#hasPlayback) return;
    this.#hasPlayback = true;
    const now = this.recorder.clock.now();
    const span = this.recorder.start(SPAN.playback, this.#host.parent, now);
    recordPlayback(span, report);
    this.recorder.end(span, now);
  }

  /** The sound was no utterance after all, and counts as no turn. */
  discard(): void {
    if (!this.#isOver) this.span.setAttribute(ATTRIBUTE.noise, true);
    this.end();
  }

  /** Ends a turn whose answer did not play to its end, as when the caller hangs up. */
  cutShort(at?: number): void {
    const cutAt = this.recorder.time(at);
    this.#noteStall(cutAt);
    this.#cutAt ??= cutAt;
    this.end(cutAt);
  }

  /** The last audio has played, or the turn was given up. Requests still running are marked as cancelled. */
  end(at?: number): void {
    if (this.#isOver) return;
    this.#isOver = true;
    const endedAt = this.recorder.time(at);
    this.#watchdog.stop();
    for (const stage of this.#host.openStages) stage.cancel();
    if (this.#speechEnd !== undefined) this.span.addEvent(EVENT.speechEnd, this.#speechEnd);
    if (this.#committed !== undefined) this.span.addEvent(EVENT.committed, this.#committed);
    this.#audio.recordOn(this.span, endedAt);
    this.#host.answer.recordOn(this.span, this.#heardMs ?? this.#heardByTheClock());
    this.recorder.end(this.span, endedAt);
    this.onEnd(this);
  }

  /** Only for an answer known to be cut: audio that is sent ahead plays on after its turn has ended. */
  #heardByTheClock(): number | undefined {
    if (this.#audio.state === "none") return 0;
    return this.#cutAt === undefined ? undefined : this.#audio.playedMs(this.#cutAt);
  }

  #paces(): Pace[] {
    return [...this.#host.openStages].map((stage) => Stage.paceOf(stage));
  }

  #giveUpIfStuck(): void {
    if (this.#audio.state !== "playing") return this.end();
    const [now, paces] = [this.recorder.clock.now(), this.#paces()];
    const activeAt = Math.max(...paces.map((pace) => pace.lastActiveAt));
    if (now - activeAt < GIVE_UP_AFTER_MS) this.#watchdog.restart(now, activeAt);
    else if (paces.some((pace) => pace.askedAt !== undefined)) this.cutShort();
  }

  /** An engine that hangs in mid-answer gives the agent no occasion to call `audioPaused`. */
  #noteStall(at: number): void {
    const paces = this.#paces();
    if (this.#audio.state !== "playing" || this.#cutAt !== undefined || paces.length === 0) return;
    const waitingSince = Math.max(...paces.map((pace) => pace.askedAt ?? at));
    for (const stage of this.#host.openStages) stage.cancel();
    const { generatedMs } = this.#host.answer;
    const ranOutAt = Math.max(waitingSince, at - this.#audio.playedMs(at) + (generatedMs ?? 0));
    if (at - ranOutAt > (generatedMs === undefined ? SURELY_STALLED_MS : 0)) this.#audio.paused(ranOutAt);
  }

  #watchForSilence(now = this.recorder.clock.now()): void {
    if (!this.#isOver && this.#audio.state !== "playing") this.#watchdog.restart(now);
  }
}
