import type { Step } from "../../caller/script";

export interface ProviderPlan {
  /** From the request to the first real output. */
  delayMs?: number;
  /** How many of the step's requests are answered with status 500. */
  failures?: number;
}

export interface LlmPlan extends ProviderPlan {
  tokenMs?: number;
  /** Sends a chunk that holds only the role at once, as OpenAI and vLLM do. */
  emptyFirstChunk?: boolean;
}

export interface TtsPlan extends ProviderPlan {
  /** Silence at the start of the audio. */
  leadMs?: number;
  /** Stops sending for this long, after the first second of audio. */
  stallMs?: number;
}

/** What the caller does, and what the vendor does until the caller's next step. */
export interface PlannedStep extends Step {
  /** Names the step in a list of misses. */
  name: string;
  /** The recogniser hears no words in it. */
  unintelligible?: boolean;
  /** What the recogniser hears in every request, where the caller is another process. */
  transcript?: string;
  /** Set where the caller is owed no answer. */
  aside?: "noise" | "backchannel" | "silence";
  reply?: string;
  tool?: { name: "lookup" | "book" | "transfer"; delayMs?: number };
  stt?: ProviderPlan;
  llm?: LlmPlan;
  backup?: LlmPlan;
  tts?: TtsPlan;
}

export interface Script {
  customParameters?: Record<string, string>;
  steps: PlannedStep[];
}

/** More than any client retries. */
export const ALWAYS = 1000;
