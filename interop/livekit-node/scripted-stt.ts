import { asLanguageCode, stt } from "@livekit/agents";
import type { APIConnectOptions } from "@livekit/agents";
import type { Turn } from "./call.js";

/** A streaming recogniser that is told the words and returns them after a delay. */
export class ScriptedSTT extends stt.STT {
  label = "scripted.STT";
  /** A handoff may replace the stream. */
  private latest?: Stream;

  constructor() {
    super({ streaming: true, interimResults: false });
  }

  override get model(): string {
    return "scripted-stt";
  }

  override get provider(): string {
    return "scripted";
  }

  transcribe(turn: Turn, phrase: string): void {
    setTimeout(() => {
      turn.transcribed = Date.now();
      this.latest?.sendFinal(phrase);
    }, turn.script.asrMs);
  }

  stream(options?: { connOptions?: APIConnectOptions }): stt.SpeechStream {
    this.latest = new Stream(this, undefined, options?.connOptions);
    return this.latest;
  }

  protected _recognize(): never {
    throw new Error("this recogniser only streams");
  }
}

class Stream extends stt.SpeechStream {
  label = "scripted.SpeechStream";

  sendFinal(text: string): void {
    this.queue.put({
      type: stt.SpeechEventType.FINAL_TRANSCRIPT,
      alternatives: [{ language: asLanguageCode("en"), text, startTime: 0, endTime: 0, confidence: 0.95 }],
    });
  }

  protected async run(): Promise<void> {
    // The stream stays open for as long as audio comes in.
    while (!(await this.input.next()).done);
  }
}
