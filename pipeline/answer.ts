import type { Clock, Turn } from "@turnscope/kit";
import type { Engines } from "./engines";
import { ignoreAbort, sleep } from "./time";

export interface AnswerEvents {
  started(): void;
  /** Played to its end, or cut short. Not called if no audio was ever sent. */
  ended(): void;
}

/** Streams the model into the synthesiser a sentence at a time, so that speech starts while the model is still writing. */
export class Answer {
  readonly #cancelling = new AbortController();
  #synthesis: Promise<void> = Promise.resolve();
  /** When the audio sent so far will have played out. */
  #playsUntil: number | undefined;
  #isOver = false;

  constructor(
    readonly turn: Turn,
    private readonly engines: Engines,
    private readonly clock: Clock,
    private readonly events: AnswerEvents,
  ) {}

  get isPlaying(): boolean {
    return !this.#isOver && this.clock.now() < (this.#playsUntil ?? 0);
  }

  say(text: string): void {
    this.#speak(text);
    this.#playOut().catch(ignoreAbort);
  }

  replyTo(transcript: string): void {
    this.#reply(transcript).then(
      () => this.#playOut().catch(ignoreAbort),
      // The kit has recorded a failure. The turn stays open, since the caller is still waiting.
      () => undefined,
    );
  }

  cancel(): void {
    if (this.#isOver) return;
    if (this.#playsUntil !== undefined && !this.isPlaying) this.turn.audioPaused(this.#playsUntil);
    this.#cancelling.abort();
    this.#finish();
  }

  async #reply(transcript: string): Promise<void> {
    const tool = await this.#generate({ transcript });
    if (tool === undefined) return;
    const toolResult = await this.turn.tool(tool).run(() => this.engines.runTool(tool, this.#cancelling.signal));
    await this.#generate({ transcript, toolResult });
  }

  /** Resolves to the tool that the model asked for, if any. */
  async #generate(prompt: { transcript: string; toolResult?: string }): Promise<string | undefined> {
    const { llm } = this.engines;
    const stage = this.turn.llm(llm);
    let [sentence, tool] = ["", undefined as string | undefined];
    for await (const output of stage.stream(
      llm.generate(prompt, this.#cancelling.signal),
      (chunk) => !("usage" in chunk),
    )) {
      if ("usage" in output) stage.usage(output.usage);
      else if ("tool" in output) tool = output.tool;
      else sentence += output.text;
      if (!/[.!?]\s*$/.test(sentence)) continue;
      this.#speak(sentence);
      sentence = "";
    }
    if (sentence !== "") this.#speak(sentence);
    return tool;
  }

  #speak(sentence: string): void {
    const { tts } = this.engines;
    const { signal } = this.#cancelling;
    this.#synthesis = this.#synthesis
      .then(async () => {
        signal.throwIfAborted();
        for await (const { audioMs } of this.turn.tts(tts).stream(tts.speak(sentence, signal))) this.#send(audioMs);
      })
      .catch(ignoreAbort);
  }

  #send(audioMs: number): void {
    const now = this.clock.now();
    if (this.#playsUntil === undefined) this.events.started();
    else if (this.#playsUntil < now) this.turn.audioPaused(this.#playsUntil);
    this.turn.audioSent();
    this.#playsUntil = Math.max(this.#playsUntil ?? now, now) + audioMs;
  }

  async #playOut(): Promise<void> {
    await this.#synthesis;
    await sleep(this.clock, (this.#playsUntil ?? 0) - this.clock.now(), this.#cancelling.signal);
    this.#finish();
  }

  #finish(): void {
    this.#isOver = true;
    this.turn.end();
    if (this.#playsUntil !== undefined) this.events.ended();
  }
}
