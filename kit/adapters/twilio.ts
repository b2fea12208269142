import { Adapter } from "./adapter.js";
import { durationMs, PCMU } from "./audio-format.js";
import type { Exchange } from "./exchange.js";
import { field, textAt } from "./fields.js";

const MOST_MARKS = 4096;

/** Follows one Twilio media stream: the caller's audio, and what is played to them. */
export class TwilioAdapter extends Adapter {
  /** Twilio echoes marks in order, and apps often give them all one name. */
  readonly #marks: { name: string | undefined; echoed?: (at: number) => void }[] = [];
  /** The turn that the last audio belonged to. */
  #speaking: Exchange | undefined;

  protected onReceived(message: unknown): void {
    const now = this.dialogue.clock.now();
    switch (textAt(message, "event")) {
      case "start":
        return void this.dialogue.open(textAt(message, "start", "callSid"));
      // Dated by its arrival, like all else. `media.timestamp` is on Twilio's clock.
      case "media":
        if (field(message, "media", "track") !== "outbound")
          this.dialogue.hearing.audio(textAt(message, "media", "payload") ?? "", PCMU, now);
        return;
      case "mark": {
        const position = this.#marks.findIndex(({ name }) => name === textAt(message, "mark", "name"));
        for (const { echoed } of this.#marks.splice(0, position + 1)) echoed?.(now);
        return;
      }
      case "stop":
        return this.dialogue.end();
    }
  }

  protected onSent(message: unknown): void {
    switch (textAt(message, "event")) {
      case "media": {
        const ms = durationMs(textAt(message, "media", "payload") ?? "", PCMU);
        const exchange = ms > 0 ? this.#owner() : undefined;
        if (exchange) this.dialogue.play((this.#speaking = exchange), ms);
        return;
      }
      case "mark": {
        // One sent after the audio has run out says nothing about when that was.
        const echoed = this.#speaking?.isPlaying ? this.#speaking.playout.mark() : undefined;
        if (this.#marks.push({ name: textAt(message, "mark", "name"), echoed }) > MOST_MARKS) this.#marks.shift();
        return;
      }
      case "clear":
        return this.dialogue.stop();
    }
  }

  /** Whether audio sent now is more of this answer, although a later turn has begun. */
  protected goesOn(speaking: Exchange): boolean {
    return speaking.isSounding && this.dialogue.latest?.generatedMs === 0;
  }

  /** The turn that audio sent now belongs to. None for the stragglers of an answer that was just cleared. */
  #owner(): Exchange | undefined {
    const { latest, justStopped } = this.dialogue;
    if (this.#speaking && this.goesOn(this.#speaking)) return this.#speaking;
    if (latest && latest === justStopped) return undefined;
    return latest?.isLive ? latest : this.dialogue.answering();
  }
}
