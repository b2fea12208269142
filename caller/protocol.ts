import type { Target } from "../lib/test-calls/target";

/** What the agent is told of a call. */
export interface CallIds {
  callSid: string;
  streamSid: string;
}

export interface Speaker {
  play(samples: Int16Array): void;
  mark(name: string): void;
  clear(): void;
}

/** One call's messages. Samples are at the line's rate both ways. */
export interface Protocol {
  /** As in "a message that is not of …". */
  name: string;
  start(): void;
  /** `position` counts the samples sent before. */
  sendAudio(samples: Int16Array, position: number): void;
  /** Throws at a message of another protocol. */
  receive(data: Buffer, speaker: Speaker): void;
  press?(digit: string): void;
  echoMark?(name: string): void;
  stop?(): void;
}

export type OpenProtocol = (send: (data: string | Uint8Array) => void, call: CallIds & Target) => Protocol;
