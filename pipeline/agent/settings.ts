import type { Clock, Conversation, OverlapStrategy } from "@turnscope/kit";
import type { CascadeEngines, Tool } from "../engines/engine";
import type { End, ToClient } from "../protocol";

/** What every kind of agent has of its call. */
export interface Call {
  conversation: Conversation;
  client: End<ToClient>;
  clock: Clock;
}

export interface CascadeSettings {
  engines: CascadeEngines;
  /** Each stage waits for the whole output of the one before. */
  isSequential: boolean;
  strategy: OverlapStrategy;
  /** This much silence means that the caller has finished. */
  endpointingMs: number;
  greeting: string;
  instructions(): string;
  tools: readonly Tool[];
}

export interface Agent {
  hear(frame: Int16Array): void;
  /** The client has said how much of a turn's audio it played. */
  played(turnId: string, ms: number): void;
  hangUp(): void;
}
