import { diag } from "@opentelemetry/api";
import { isFailure, isUsable, usageIn } from "./provider-chunks.js";
import type { Usage } from "./stage-facts.js";
import { amount } from "./values.js";

export interface StreamOptions<Chunk> {
  /** Whether the next stage can use a chunk. The default knows OpenAI's, Anthropic's and Gemini's, and takes any other. */
  isOutput?: (chunk: Chunk) => boolean;
  /** The length of the audio in a chunk. */
  audioMs?: (chunk: Chunk) => number;
}

export type StreamHints<Chunk> = StreamOptions<Chunk> | ((chunk: Chunk) => boolean);

/** What the last chunk held. One object serves a whole stream. A fault in a caller's function never reaches the call. */
export class ChunkFacts<Chunk> {
  isFirstOutput = false;
  isFailure = false;
  audioMs: number | undefined;
  usage: Usage | undefined;
  /** Whether every chunk so far had a length. */
  knowsAudio: boolean;
  readonly #isOutput: (chunk: Chunk) => boolean;
  readonly #audioMs: ((chunk: Chunk) => number) | undefined;

  constructor(how?: StreamHints<Chunk>) {
    const options = typeof how === "function" ? { isOutput: how } : how;
    this.#isOutput = options?.isOutput ?? isUsable;
    this.#audioMs = options?.audioMs;
    this.knowsAudio = this.#audioMs !== undefined;
  }

  read(chunk: Chunk, isReady: boolean): void {
    this.isFirstOutput = this.isFailure = false;
    this.audioMs = this.usage = undefined;
    try {
      if (typeof chunk === "object") {
        this.usage = usageIn(chunk);
        this.isFailure = isFailure(chunk);
      }
      this.isFirstOutput = !isReady && this.#isOutput(chunk);
      if (this.knowsAudio) this.audioMs = amount(this.#audioMs?.(chunk));
    } catch (error) {
      diag.error("Turnscope could not read a chunk", error);
    }
    if (this.audioMs === undefined) this.knowsAudio = false;
  }
}

export function usageOfResult(result: unknown): Usage | undefined {
  if (typeof result !== "object") return undefined;
  const facts = new ChunkFacts();
  facts.read(result, true);
  return facts.usage;
}
