import type { Turn } from "@turnscope/kit";
import { FRAME_MS } from "../audio/pcm";
import type { Recognition } from "../engines/engine";
import { sleep } from "../time";
import { Answer } from "./answer";
import { History, type UserEntry } from "./history";
import { Interruption } from "./interruption";
import { Listener, type SpeechEnd } from "./listener";
import type { Agent, Call, CascadeSettings } from "./settings";

/** The recogniser also gets the audio just before the detector noticed. */
const LEAD_IN_FRAMES = 200 / FRAME_MS;
/** How long after its speech a transcript is still waited for, once a later one has come. */
const LATEST_TRANSCRIPT_MS = 2500;

interface Utterance {
  turn: Turn;
  recognition: Recognition;
  interruption: Interruption;
  end?: SpeechEnd;
  /** The transcript is undefined if recognition failed. */
  request?: { transcript: Promise<string | undefined>; cancel(): void };
}

/** ASR → LLM → TTS for one call, traced with the kit. */
export class CascadeAgent implements Agent {
  readonly #history = new History();
  readonly #listener: Listener;
  readonly #leadIn: Int16Array[] = [];
  /** The one that the caller is in the middle of. */
  #utterance: Utterance | undefined;
  /** Those whose words are not known yet, oldest first. */
  readonly #unsettled: Utterance[] = [];
  #answer: Answer;

  constructor(
    private readonly call: Call,
    private readonly settings: CascadeSettings,
  ) {
    this.#listener = new Listener(settings.endpointingMs, {
      started: (at) => this.#started(at),
      speaking: (forMs) => this.#speaking(forMs),
      paused: (end) => this.#paused(end),
      finished: () => void this.#finished(),
    });
    this.#answer = this.#answerIn(call.conversation.agentTurn(), undefined, settings.greeting);
  }

  hear(frame: Int16Array): void {
    if (this.#utterance) this.#utterance.recognition.push(frame);
    else if (this.#leadIn.push(frame) > LEAD_IN_FRAMES) this.#leadIn.shift();
    this.#listener.hear(frame, this.call.clock.now());
  }

  played(turnId: string, ms: number): void {
    if (this.#answer.turn.id === turnId) this.#answer.played(ms);
  }

  hangUp(): void {
    this.#answer.giveUp();
    this.#utterance?.turn.discard();
    this.#unsettled.splice(0).forEach(abandon);
  }

  #started(at: number): void {
    const recognition = this.settings.engines.asr.listen();
    for (const frame of this.#leadIn.splice(0)) recognition.push(frame);
    const interruption = new Interruption(this.#answer, this.settings.strategy, at);
    this.#utterance = { turn: this.call.conversation.userTurn(at), recognition, interruption };
    this.#unsettled.push(this.#utterance);
  }

  #speaking(forMs: number): void {
    const utterance = this.#utterance;
    if (!utterance) return;
    utterance.request?.cancel();
    utterance.request = undefined;
    utterance.interruption.hasLasted(forMs);
  }

  #paused(end: SpeechEnd): void {
    const utterance = this.#utterance;
    if (!utterance) return;
    utterance.end = end;
    utterance.turn.speechEnded(end.at);
    utterance.turn.pauses(end.pausesMs);
    if (!this.settings.isSequential) utterance.request = this.#transcribe(utterance);
  }

  async #finished(): Promise<void> {
    const utterance = this.#utterance;
    if (!utterance) return;
    this.#utterance = undefined;
    utterance.turn.committed();
    const entry = this.#history.add<UserEntry>({ text: "" });
    const transcript = await (utterance.request ??= this.#transcribe(utterance)).transcript;
    // A later utterance has overtaken it, or the call is over.
    if (!this.#unsettled.includes(utterance)) return;
    if (!utterance.interruption.settle(transcript, utterance.end?.at)) return this.#dismiss(utterance);
    entry.text = transcript ?? "";
    await this.#earlierTranscripts(utterance);
    if (this.#unsettled.includes(utterance)) this.#takeUp(utterance, transcript);
  }

  /** The first half of a sentence can be transcribed after the second. */
  async #earlierTranscripts(utterance: Utterance): Promise<void> {
    const { clock } = this.call;
    for (const { request, end } of this.#unsettled.slice(0, this.#unsettled.indexOf(utterance))) {
      await Promise.race([request?.transcript, sleep(clock, (end?.at ?? 0) + LATEST_TRANSCRIPT_MS - clock.now())]);
    }
  }

  #dismiss(utterance: Utterance): void {
    this.#unsettled.splice(this.#unsettled.indexOf(utterance), 1);
    utterance.turn.discard();
    if (this.#unsettled.length === 0) this.#answer.goOn();
  }

  #takeUp(utterance: Utterance, transcript: string | undefined): void {
    const { turn, end } = utterance;
    for (const overtaken of this.#unsettled.splice(0, this.#unsettled.indexOf(utterance) + 1).slice(0, -1)) {
      abandon(overtaken);
      overtaken.turn.end();
    }
    this.#answer.giveUp();
    // The turn stays open, since the caller is still waiting.
    if (transcript === undefined) return;
    this.call.client.receive({ type: "caption", turn: turn.id, speaker: "user", text: transcript });
    this.#answer = this.#answerIn(turn, end?.positionMs);
  }

  #transcribe({ turn, recognition }: Utterance): NonNullable<Utterance["request"]> {
    const cancelling = new AbortController();
    const { signal } = cancelling;
    const stage = turn.asr({ ...this.settings.engines.asr.about, signal });
    const transcript = stage
      .run(() => recognition.transcript({ signal, stage }))
      .catch((error: unknown) => {
        if (!signal.aborted) this.call.client.receive({ type: "failure", turn: turn.id, message: String(error) });
        return undefined;
      });
    return { transcript, cancel: () => cancelling.abort() };
  }

  #answerIn(turn: Turn, speechEndMs: number | undefined, text?: string): Answer {
    const mustWait = (): boolean => this.#unsettled.length > 0;
    return new Answer(
      { ...this.call, turn, speechEndMs, mustWait, history: this.#history, settings: this.settings },
      text,
    );
  }
}

function abandon({ request, interruption, end }: Utterance): void {
  request?.cancel();
  interruption.settle(undefined, end?.at);
}
