import { diag } from "@opentelemetry/api";
import type { Conversation } from "../conversation.js";
import type { Dialogue } from "./dialogue.js";
import { parsed } from "./fields.js";

/** Watches one connection. No method throws. Each `at` is milliseconds since the epoch, and defaults to now. */
export abstract class Adapter {
  constructor(protected readonly dialogue: Dialogue) {}

  get conversation(): Conversation {
    return this.dialogue.open();
  }

  /** Pass each message from the vendor, parsed or as JSON, before you act on it. */
  received(message: unknown): void {
    this.safely(() => this.onReceived(parsed(message)));
  }

  /** Pass each message that you send to the vendor, parsed or as JSON. */
  sent(message: unknown): void {
    this.safely(() => this.onSent(parsed(message)));
  }

  /** From a voice detector of your own, with the first speech sample's time. It replaces the level detector. */
  speechStarted(at = this.dialogue.clock.now()): void {
    if (Number.isFinite(at)) this.safely(() => this.dialogue.hearing.speechStarted(at));
  }

  /** With the last speech sample's time, not that of the detector's decision. */
  speechEnded(at = this.dialogue.clock.now()): void {
    if (Number.isFinite(at)) this.safely(() => this.dialogue.speechEnded(at));
  }

  /** Your own code decided that the agent is being interrupted. */
  interruptionDetected(): void {
    this.safely(() => this.dialogue.interruptionDetected());
  }

  /** You dropped the rest of the answer, in a way that no message shows. */
  playbackStopped(at = this.dialogue.clock.now()): void {
    if (Number.isFinite(at)) this.safely(() => this.dialogue.stop(at));
  }

  /** The call is over. Later messages are ignored. */
  end(reason?: string): void {
    this.safely(() => this.dialogue.end(reason));
  }

  protected abstract onReceived(message: unknown): void;
  protected abstract onSent(message: unknown): void;

  protected safely(work: () => unknown): void {
    try {
      if (!this.dialogue.isOver) work();
    } catch (error) {
      // Only the kind of error: that of a failed parse quotes the message, and so perhaps what was said.
      diag.error("Turnscope could not follow a message", error instanceof Error ? error.name : typeof error);
    }
  }
}
