import type { Overlap, Turn } from "@turnscope/kit";
import { msOf } from "../audio/pcm";
import type { DuplexEvents, DuplexModel } from "../engines/engine";
import { Listener, type SpeechEnd } from "./listener";
import { Playout } from "./playout";
import type { Agent, Call } from "./settings";

/** A pause this long is reported at once, so the end of speech is known before the model can answer. */
const PAUSE_MS = 60;
/** A shorter sound that the model lets pass was a noise or a nod. A longer one is owed an answer. */
const SHORTEST_UTTERANCE_MS = 600;
/** Speech that goes on within this time is the same utterance. */
const LONGEST_PAUSE_MS = 1000;

interface Utterance {
  turn: Turn;
  startedAt: number;
  end?: SpeechEnd;
}

/** Joins a caller to a speech-to-speech model. The model takes the turns, and voice detection only times them. */
export class DuplexAgent implements Agent {
  readonly #listener: Listener;
  readonly #modelsEar: (frame: Int16Array) => void;
  /** What the caller has said since the model last took the floor. */
  #utterance: Utterance | undefined;
  #overlap: Overlap | undefined;
  #answer: { turn: Turn; playout: Playout; cancelling: AbortController } | undefined;

  constructor(
    private readonly call: Call,
    private readonly model: DuplexModel,
  ) {
    this.#listener = new Listener(PAUSE_MS, {
      started: (at) => this.#started(at),
      speaking: () => undefined,
      paused: (end) => this.#paused(end),
      finished: () => undefined,
    });
    this.#modelsEar = model.connect({
      reply: (text, audio) => void this.#reply(text, audio),
      interrupted: () => this.#interrupted(),
    });
  }

  hear(frame: Int16Array): void {
    this.#listener.hear(frame, this.call.clock.now());
    this.#modelsEar(frame);
  }

  played(): void {
    // The model heard its own voice stop, so there is no history to correct.
  }

  hangUp(): void {
    this.#overlap?.end();
    this.#stop();
    this.#leaveUnanswered();
  }

  #started(at: number): void {
    if (this.#answer?.playout.isPlaying) this.#overlap = this.#answer.turn.overlap({ at, strategy: "stop" });
    const pausedAt = this.#utterance?.end?.at;
    if (pausedAt !== undefined && at - pausedAt > LONGEST_PAUSE_MS) this.#leaveUnanswered();
    this.#utterance ??= { turn: this.call.conversation.userTurn(at), startedAt: at };
  }

  #paused(end: SpeechEnd): void {
    const wasLetPass = this.#overlap && this.#answer?.playout.isPlaying;
    this.#overlap?.end({ at: end.at });
    this.#overlap = undefined;
    if (!this.#utterance) return;
    this.#utterance.end = end;
    this.#utterance.turn.speechEnded(end.at);
    if (wasLetPass && end.at - this.#utterance.startedAt < SHORTEST_UTTERANCE_MS) this.#leaveUnanswered();
  }

  #leaveUnanswered(): void {
    const utterance = this.#utterance;
    this.#utterance = undefined;
    if (!utterance?.end || utterance.end.at - utterance.startedAt < SHORTEST_UTTERANCE_MS)
      return utterance?.turn.discard();
    // The model had this speech and gave nothing for it, which must not vanish from the figures.
    utterance.turn.llm(this.model.about).cancel();
    utterance.turn.end();
  }

  #interrupted(): void {
    if (this.#answer?.playout.isPlaying) {
      this.#overlap?.detected();
      this.#overlap?.audioStopped();
    }
    this.#stop();
  }

  #stop(): void {
    this.#answer?.cancelling.abort();
    this.#answer?.playout.stop();
    this.#answer?.turn.cutShort();
  }

  async #reply(...[text, audio]: Parameters<DuplexEvents["reply"]>): Promise<void> {
    this.#stop();
    const utterance = this.#utterance;
    this.#utterance = undefined;
    utterance?.turn.committed();
    const turn = utterance?.turn ?? this.call.conversation.agentTurn();
    const playout = new Playout({ ...this.call, turn, speechEndMs: utterance?.end?.positionMs, mustWait: () => false });
    const cancelling = new AbortController();
    const { signal } = cancelling;
    this.#answer = { turn, playout, cancelling };
    this.call.client.receive({ type: "caption", turn: turn.id, speaker: "agent", text });

    const stage = turn.llm({ ...this.model.about, signal });
    try {
      for await (const chunk of stage.stream(audio({ signal, stage }), { audioMs: msOf })) playout.push(chunk);
      playout.finish(() => turn.end());
    } catch (error) {
      if (!signal.aborted) this.call.client.receive({ type: "failure", turn: turn.id, message: String(error) });
    }
  }
}
