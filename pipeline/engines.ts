// What the agent needs from its engines. Audio is described by its length, not carried as samples.

export interface Engine {
  provider: string;
  model: string;
}

export interface Recogniser extends Engine {
  /** A streaming recogniser has heard the speech already; this waits for its final transcript. */
  finish(speech: string, signal: AbortSignal): Promise<string>;
}

export type ModelOutput = { text: string } | { tool: string } | { usage: { outputTokens: number; queueMs: number } };

export interface LanguageModel extends Engine {
  generate(prompt: { transcript: string; toolResult?: string }, signal: AbortSignal): AsyncIterable<ModelOutput>;
}

export interface Synthesiser extends Engine {
  speak(text: string, signal: AbortSignal): AsyncIterable<{ audioMs: number }>;
}

export interface Engines {
  asr: Recogniser;
  llm: LanguageModel;
  tts: Synthesiser;
  runTool(name: string, signal: AbortSignal): Promise<string>;
}
