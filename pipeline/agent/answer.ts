import { Playout, type PlayoutParts } from "./playout";
import { Reply, type ReplyParts } from "./reply";

export type AnswerParts = Omit<ReplyParts, "playout"> & PlayoutParts;

/** The agent's side of one turn. It can be interrupted, and then be resumed or given up. */
export class Answer {
  #attempt: { reply: Reply; playout: Playout };
  #state: "running" | "interrupted" | "over" = "running";
  #hasSpoken = false;

  /** With `text` it says just that. Otherwise it asks the model. */
  constructor(
    private readonly parts: AnswerParts,
    text?: string,
  ) {
    this.#attempt = this.#start(text);
  }

  get turn(): AnswerParts["turn"] {
    return this.parts.turn;
  }

  get playout(): Playout {
    return this.#attempt.playout;
  }

  /** Cancels the model and the synthesiser, and flushes the client. */
  interrupt(): void {
    if (this.#state === "over") return;
    this.#state = "interrupted";
    this.#attempt.reply.cancel();
    this.playout.stop();
    this.#cutShort();
  }

  /** Cancels them too, but finishes the word. */
  handOver(onSilent: () => void): void {
    this.#state = "interrupted";
    this.#attempt.reply.cancel();
    this.playout.finishWord(() => {
      this.turn.audioPaused();
      this.#cutShort();
      onSilent();
    });
  }

  /** The sound that held or interrupted the answer was no utterance. If the model had not finished, it is asked again. */
  goOn(): void {
    if (this.#state !== "interrupted") return this.playout.proceed();
    this.interrupt();
    const { rest } = this.#attempt.reply;
    if (rest === "" && this.#hasSpoken) return this.#end();
    this.#state = "running";
    this.#attempt = this.#start(rest);
  }

  /** The client knows best what it played before the flush. */
  played(ms: number): void {
    const { reply } = this.#attempt;
    if (reply.heardMs !== Infinity) reply.heardMs = Math.min(reply.heardMs, ms);
  }

  giveUp(): void {
    this.interrupt();
    this.#state = "over";
    this.turn.cutShort();
  }

  #start(text: string | undefined): { reply: Reply; playout: Playout } {
    const playout = new Playout({ ...this.parts, speechEndMs: this.#hasSpoken ? undefined : this.parts.speechEndMs });
    const reply = new Reply({ ...this.parts, playout });
    const isCurrent = (): boolean => this.#state === "running" && this.#attempt.reply === reply;
    // With no audio, or after a failure, the turn stays open: the caller is still waiting.
    (text === undefined ? reply.generate() : reply.say(text)).then(
      () => isCurrent() && playout.finish(() => playout.sentMs > 0 && this.#end()),
      (error: unknown) => {
        if (isCurrent()) this.parts.client.receive({ type: "failure", turn: this.turn.id, message: String(error) });
      },
    );
    return { reply, playout };
  }

  #cutShort(): void {
    const { reply, playout } = this.#attempt;
    reply.heardMs = Math.min(reply.heardMs, playout.sentMs);
    this.#hasSpoken ||= playout.sentMs > 0;
  }

  #end(): void {
    this.#state = "over";
    this.turn.end();
  }
}
