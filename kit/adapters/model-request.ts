import type { StageOptions } from "../stage-facts.js";
import type { Stage } from "../stage.js";
import type { Exchange } from "./exchange.js";

/** One response of a speech-to-speech model, from being asked for until it is done. */
export class ModelRequest {
  hasOutput = false;
  isOver = false;
  #audioMs = 0;
  readonly #release: () => void;

  constructor(
    readonly exchange: Exchange,
    readonly stage: Stage,
  ) {
    this.#release = exchange.hold();
    exchange.expectsMore = false;
  }

  static start(exchange: Exchange, options: StageOptions): ModelRequest {
    return new ModelRequest(exchange, exchange.turn.llm(options));
  }

  /** Its first audio, or a complete tool call. */
  output(): void {
    if (!this.hasOutput) this.stage.ready();
    this.hasOutput = true;
    this.exchange.isOwedMore = false;
  }

  audio(ms: number, codec: string): void {
    if (this.#audioMs === 0) this.stage.describe({ codec });
    this.output();
    this.stage.usage({ audioMs: (this.#audioMs += ms) });
    this.exchange.generatedMs += ms;
  }

  toolCall(): void {
    // Output with no length stated would leave the length of the whole answer unknown.
    if (!this.hasOutput) this.stage.usage({ audioMs: 0 });
    this.output();
  }

  /** One that gave nothing must not pass for a quick answer. */
  complete(): void {
    if (!this.#finish()) return;
    if (this.hasOutput) this.stage.end();
    else this.stage.cancel();
  }

  cancel(): void {
    if (!this.#finish()) return;
    this.#leaveWaiting();
    this.stage.cancel();
  }

  /** `code` is the vendor's name for the error. Anything else could quote what was said, and is not kept. */
  fail(code: string | undefined): void {
    if (!this.#finish()) return;
    this.#leaveWaiting();
    // The app may try again.
    this.exchange.expectsMore = true;
    this.stage.fail(Object.assign(new Error(), { name: code && /^[\w.-]{1,64}$/.test(code) ? code : "error" }));
  }

  #leaveWaiting(): void {
    if (!this.hasOutput || !this.exchange.isPlaying) this.exchange.isOwedMore = true;
  }

  #finish(): boolean {
    if (this.isOver) return false;
    this.#release();
    return (this.isOver = true);
  }
}
