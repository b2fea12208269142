import { randomUUID } from "node:crypto";
import type { Attributes, Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT, SPAN, TAG_PREFIX } from "./convention.js";
import type { Recorder } from "./recorder.js";
import { Turn } from "./turn.js";

export interface ConversationOptions {
  /** Default: a random UUID. */
  id?: string;
  transport?: "webrtc" | "websocket" | "pstn";
  /** Default: cascade. */
  architecture?: "cascade" | "speech_to_speech";
  /** Your own dimensions, to filter turns by. They are stored as they are. */
  tags?: Record<string, string | number | boolean>;
}

/** One call, which is one trace. */
export class Conversation {
  readonly id: string;
  readonly #span: Span;
  /** Each turn repeats these, since nothing may wait for the conversation's own span. */
  readonly #shared: Attributes;
  readonly #openTurns = new Set<Turn>();
  #turnCount = 0;

  constructor(
    private readonly recorder: Recorder,
    { id = randomUUID(), transport, architecture = "cascade", tags }: ConversationOptions = {},
  ) {
    this.id = id;
    this.#shared = {
      [ATTRIBUTE.conversationId]: id,
      [ATTRIBUTE.transport]: transport,
      [ATTRIBUTE.architecture]: architecture,
      ...Object.fromEntries(Object.entries(tags ?? {}).map(([name, value]) => [TAG_PREFIX + name, value])),
    };
    this.#span = recorder.start(SPAN.conversation, undefined, { [ATTRIBUTE.conversationId]: id });
  }

  /** The user started speaking. Pass `at` to go back to the first speech sample. */
  userTurn(at = this.recorder.clock.now()): Turn {
    return this.#turn("user", at);
  }

  /** The agent speaks unasked, as in a greeting. */
  agentTurn(): Turn {
    return this.#turn("agent", this.recorder.clock.now());
  }

  /** Also ends the turns that are still open. */
  end(reason?: string): void {
    for (const turn of this.#openTurns) turn.end();
    if (reason !== undefined && this.#span.isRecording()) this.#span.setAttribute(ATTRIBUTE.endReason, reason);
    this.recorder.end(this.#span);
  }

  #turn(initiator: "user" | "agent", at: number): Turn {
    const span = this.recorder.start(
      SPAN.turn,
      this.#span,
      { ...this.#shared, [ATTRIBUTE.turnIndex]: this.#turnCount++ },
      at,
    );
    if (initiator === "user") span.addEvent(EVENT.speechStart, at);
    const turn = new Turn(span, this.recorder, (ended) => this.#openTurns.delete(ended), initiator);
    this.#openTurns.add(turn);
    return turn;
  }
}
