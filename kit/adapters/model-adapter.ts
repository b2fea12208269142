import { Adapter } from "./adapter.js";
import { durationMs, type AudioFormat } from "./audio-format.js";
import type { Dialogue } from "./dialogue.js";
import type { ModelRequest } from "./model-request.js";
import { ToolCalls } from "./tool-calls.js";

/** Normal closure, going away, and no code given. */
const NORMAL_CLOSE_CODES = [1000, 1001, 1005];

/** What the adapters for speech-to-speech models share. */
export abstract class ModelAdapter extends Adapter {
  protected readonly tools = new ToolCalls();

  constructor(
    dialogue: Dialogue,
    /** A phone line's adapter sees the caller's audio and the playback first hand, so this one leaves them to it. */
    protected readonly isBridged: boolean,
  ) {
    super(dialogue);
  }

  /** The WebSocket has closed. An abnormal code fails what was running. Ends the call, unless it is bridged. */
  closed(code: number): void {
    this.safely(() => {
      const isNormal = NORMAL_CLOSE_CODES.includes(code);
      if (!isNormal) this.failRunning(`websocket_${code}`);
      if (!this.isBridged) this.dialogue.end(isNormal ? undefined : "error");
    });
  }

  protected abstract failRunning(code: string): void;

  protected userAudio(base64: string, format: AudioFormat): void {
    if (!this.isBridged) this.dialogue.hearing.audio(base64, format, this.dialogue.clock.now());
  }

  protected modelAudio(request: ModelRequest, base64: string, format: AudioFormat): void {
    const ms = durationMs(base64, format);
    if (ms === 0) return;
    request.audio(ms, format.codec);
    if (!this.isBridged) this.dialogue.play(request.exchange, ms);
  }
}
