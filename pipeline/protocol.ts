// What crosses a call's WebSocket: PCM frames as binary messages, and the rest as JSON.
import type { OverlapStrategy } from "@turnscope/kit";

export const MODES = ["streaming", "sequential", "speech-to-speech"] as const;
export type Mode = (typeof MODES)[number];
export const STRATEGIES = ["stop", "duck", "handover"] as const satisfies OverlapStrategy[];

/** The query of the WebSocket's address. */
export interface Choice {
  mode: Mode;
  strategy: OverlapStrategy;
}

/** What the page needs to know. */
export interface PageSetup {
  dashboardUrl: string;
  modes: readonly Mode[];
  /** The models' names, or null for the simulated ones. */
  models: string[] | null;
}

export type ToClient =
  | Int16Array
  /** Audio follows. `speechEndMs` is where the speech that it answers ended, in the audio that the client has sent. */
  | { type: "answer"; turn: string; speechEndMs?: number }
  /** The agent has nothing to send for now, so the silence that follows is not the network's doing. */
  | { type: "pause" }
  /** The answer is over. After a barge-in it is `cut`, or `flushed` if the audio that has not played yet must go. */
  | { type: "end"; how: "complete" | "cut" | "flushed" }
  | { type: "caption"; turn: string; speaker: "user" | "agent"; text: string }
  | { type: "failure"; turn: string; message: string }
  | { type: "pong"; sentAt: number };

export const END_REASONS = ["completed", "hung_up_waiting", "caller_hung_up"] as const;

/** What a simulated caller made of its call. The rating runs from 1 to 5. */
export interface Farewell {
  reason: (typeof END_REASONS)[number];
  rating?: number;
}

export type ToAgent =
  | Int16Array
  /** From the kit's browser entry, after each answer. */
  | { type: "report"; report: { turn: string; playedMs?: number } }
  | { type: "ping"; sentAt: number }
  /** Asks the agent to end the call. */
  | ({ type: "goodbye" } & Farewell);

/** One end of a call, or a line that leads to it. */
export interface End<Message> {
  receive(message: Message): void;
  close(): void;
}

/** Places a call: takes the client's end, and gives the agent's. */
export type Dial = (client: End<ToClient>) => End<ToAgent>;
