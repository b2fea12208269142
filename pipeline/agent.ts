import type { Clock, Conversation, Overlap, PlaybackReport, Stage, Turn } from "@turnscope/kit";
import { Answer } from "./answer";
import type { Engines } from "./engines";
import type { AgentEnd, CallerEnd } from "./line";
import { GREETING } from "./script";
import { ignoreAbort, sleep } from "./time";

/** This much silence means that the caller has finished. */
const ENDPOINTING_MS = 210;
/** A shorter sound over the answer is a backchannel. */
const BARGE_IN_MS = 240;
/** The audio that is already on its way when the agent decides to stop. */
const FLUSH_MS = 40;

interface Utterance {
  turn: Turn;
  asr: Stage;
  speech: string;
  /** Aborted when the caller goes on before the commit. */
  endpointing: AbortController | undefined;
}

/** A streaming ASR → LLM → TTS agent for one call, traced with the kit. */
export class Agent implements AgentEnd {
  #utterance: Utterance | undefined;
  #answer: Answer | undefined;
  #overlap: { span: Overlap; cancelBargeIn: () => void } | undefined;
  readonly #answeredTurns: Turn[] = [];

  constructor(
    private readonly conversation: Conversation,
    private readonly engines: Engines,
    private readonly clock: Clock,
    private readonly caller: CallerEnd,
  ) {}

  greet(): void {
    this.#startAnswer(this.conversation.agentTurn()).say(GREETING);
  }

  soundStarted(): void {
    const [answer, now] = [this.#answer, this.clock.now()];
    if (!answer?.isPlaying) return this.#listen(now);
    const span = answer.turn.overlap({ strategy: "stop" });
    const cancelBargeIn = this.clock.after(BARGE_IN_MS, () => {
      if (answer.isPlaying) span.detected();
      overlap.cancelBargeIn = this.clock.after(FLUSH_MS, () => {
        if (answer.isPlaying) span.audioStopped();
        this.#listen(now);
      });
    });
    const overlap = (this.#overlap = { span, cancelBargeIn });
  }

  soundEnded(speech: string): void {
    this.#overlap?.cancelBargeIn();
    this.#overlap?.span.end({ words: speech.match(/\S+/g)?.length ?? 0 });
    this.#overlap = undefined;
    const utterance = this.#utterance;
    if (!utterance) return;
    utterance.turn.speechEnded();
    utterance.speech = `${utterance.speech} ${speech}`.trim();
    utterance.endpointing = new AbortController();
    this.#commitAfterSilence(utterance, utterance.endpointing.signal).catch(ignoreAbort);
  }

  played(answerId: number, report: PlaybackReport): void {
    this.#answeredTurns[answerId]?.playback(report);
  }

  hungUp(): void {
    this.#overlap?.cancelBargeIn();
    this.#overlap?.span.end();
    this.#utterance?.endpointing?.abort();
    this.#utterance?.turn.discard();
    this.#answer?.cancel();
    this.conversation.end("caller_hung_up");
  }

  #listen(since: number): void {
    this.#answer?.cancel();
    this.#utterance?.endpointing?.abort();
    if (this.#utterance) return;
    const turn = this.conversation.userTurn(since);
    this.#utterance = { turn, asr: turn.asr(this.engines.asr), speech: "", endpointing: undefined };
  }

  async #commitAfterSilence({ turn, asr, speech }: Utterance, signal: AbortSignal): Promise<void> {
    const recognised = this.engines.asr.finish(speech, signal).then((text) => ({ text, at: this.clock.now() }));
    const [transcript] = await Promise.all([recognised, sleep(this.clock, ENDPOINTING_MS, signal)]);
    this.#utterance = undefined;
    // Only now is it certain that this transcript was the final one.
    asr.ready(transcript.at);
    asr.end();
    if (transcript.text === "") return turn.discard();
    turn.committed();
    this.#startAnswer(turn).replyTo(transcript.text);
  }

  #startAnswer(turn: Turn): Answer {
    return (this.#answer = new Answer(turn, this.engines, this.clock, {
      started: () => this.caller.answerStarted(this.#answeredTurns.push(turn) - 1),
      ended: () => this.caller.answerEnded(),
    }));
  }
}
