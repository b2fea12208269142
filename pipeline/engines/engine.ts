// What the agent needs from its engines, simulated or real.
import type { Stage, StageOptions } from "@turnscope/kit";

export interface Engine {
  /** Provider, model, voice and so on, for each request's span. */
  about: StageOptions;
}

export interface EngineRequest {
  signal: AbortSignal;
  /** The request's span: it gives `traceparent`, and takes what the engine learns. */
  stage: Pick<Stage, "headers" | "usage" | "describe">;
}

/** One utterance, fed to the recogniser as it is spoken. */
export interface Recognition {
  push(frame: Int16Array): void;
  /** The words of all the audio so far, and "" for a noise. The agent asks at each pause, and aborts if speech goes on. */
  transcript(request: EngineRequest): Promise<string>;
}

export interface Recogniser extends Engine {
  listen(): Recognition;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. */
  arguments: string;
}

export type Message =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; toolCalls?: ToolCall[] }
  | { role: "tool"; content: string; toolCallId: string };

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
  run(argumentsJson: string, signal: AbortSignal): Promise<string>;
}

export interface Prompt {
  messages: readonly Message[];
  tools: readonly Tool[];
}

/** Text is never empty, and a tool call comes whole. */
export type ModelOutput = { text: string } | { toolCall: ToolCall };

export interface LanguageModel extends Engine {
  generate(prompt: Prompt, request: EngineRequest): AsyncIterable<ModelOutput>;
}

export interface Synthesiser extends Engine {
  /** Audio in chunks of any length. */
  speak(text: string, request: EngineRequest): AsyncIterable<Int16Array>;
}

export interface CascadeEngines {
  asr: Recogniser;
  llm: LanguageModel;
  /** Asked when `llm` fails or stays silent. */
  fallbackLlm?: LanguageModel;
  tts: Synthesiser;
}

export interface DuplexEvents {
  /** The model takes the floor. */
  reply(text: string, audio: (request: EngineRequest) => AsyncIterable<Int16Array>): void;
  /** The model gives way to the caller. */
  interrupted(): void;
}

/** A speech-to-speech model. It listens while it speaks, and decides for itself when to start and stop. */
export interface DuplexModel extends Engine {
  /** Returns the model's ear, which takes every frame of the call. */
  connect(events: DuplexEvents): (frame: Int16Array) => void;
}
