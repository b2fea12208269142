import { randomUUID } from "node:crypto";
import type { Attributes, Context, Span } from "@opentelemetry/api";
import { ATTRIBUTE, EVENT, SCORE_PREFIX, SPAN, TAG_PREFIX } from "./convention.js";
import { inside, type Recorder } from "./recorder.js";
import { Turn } from "./turn.js";
import { fieldsOf, label } from "./values.js";

export interface ConversationOptions {
  /** Default: a random UUID. */
  id?: string;
  transport?: "webrtc" | "websocket" | "pstn";
  /** Default: cascade. */
  architecture?: "cascade" | "speech_to_speech";
  /** Your own dimensions, to filter turns by. They are stored as they are. */
  tags?: Record<string, string | number | boolean>;
}

/** Turns that were never ended, and turns that may still get a client's report, are held up to this many each. */
const MOST_TURNS_HELD = 32;
const MOST_SCORES = 32;

/** One call, which is one trace. */
export class Conversation {
  readonly id: string;
  readonly #span: Span;
  readonly #parent: Context;
  /** Each turn repeats these, since nothing may wait for the conversation's own span. */
  readonly #shared: Attributes;
  readonly #openTurns = new Set<Turn>();
  readonly #recentTurns: Turn[] = [];
  readonly #scores = new Set<string>();
  #turnCount = 0;

  constructor(
    private readonly recorder: Recorder,
    options?: ConversationOptions,
  ) {
    this.id = label(options?.id) ?? randomUUID();
    this.#shared = {
      [ATTRIBUTE.conversationId]: this.id,
      [ATTRIBUTE.transport]: label(options?.transport),
      [ATTRIBUTE.architecture]: label(options?.architecture) ?? "cascade",
    };
    for (const [name, value] of Object.entries(fieldsOf(options?.tags))) {
      this.#shared[TAG_PREFIX + name] = isFlagOrNumber(value) ? value : label(value);
    }
    this.#span = recorder.start(SPAN.conversation, undefined).setAttribute(ATTRIBUTE.conversationId, this.id);
    this.#parent = inside(this.#span);
  }

  /** The user started speaking. Pass `at` to go back to the first speech sample. */
  userTurn(at?: number): Turn {
    return this.#turn("user", this.recorder.time(at));
  }

  /** The agent speaks unasked, as in a greeting. */
  agentTurn(): Turn {
    return this.#turn("agent", this.recorder.clock.now());
  }

  /** Takes what `@turnscope/kit/browser` sent, parsed from JSON and otherwise unchecked. */
  clientReport(report: unknown): void {
    const fields = fieldsOf(report);
    this.#recentTurns.find((turn) => turn.id === fields.turn)?.playback(fields);
  }

  /** Your own rating of the call, such as a MOS or whether the task was done. Call it before `end`. */
  score(name: string, value: number | boolean): void {
    const key = label(name);
    if (!key || !isFlagOrNumber(value) || !this.#span.isRecording()) return;
    if (this.#scores.size < MOST_SCORES) this.#scores.add(key);
    if (this.#scores.has(key)) this.#span.setAttribute(SCORE_PREFIX + key, value);
  }

  /** Also ends the turns that are still open. */
  end(reason?: string): void {
    for (const turn of this.#openTurns) turn.cutShort();
    if (this.#span.isRecording()) this.#span.setAttributes({ [ATTRIBUTE.endReason]: label(reason) });
    this.recorder.end(this.#span);
  }

  #turn(initiator: "user" | "agent", at: number): Turn {
    const span = this.recorder.start(SPAN.turn, this.#parent, at);
    span.setAttribute(ATTRIBUTE.turnIndex, this.#turnCount++).setAttributes(this.#shared);
    if (initiator === "user") span.addEvent(EVENT.speechStart, at);
    const turn = new Turn(span, this.recorder, (ended) => this.#openTurns.delete(ended), initiator);
    if (this.#openTurns.add(turn).size > MOST_TURNS_HELD) this.#openTurns.values().next().value?.end();
    if (this.#recentTurns.push(turn) > MOST_TURNS_HELD) this.#recentTurns.shift();
    return turn;
  }
}

const isFlagOrNumber = (value: unknown): value is boolean | number =>
  typeof value === "boolean" || Number.isFinite(value);
