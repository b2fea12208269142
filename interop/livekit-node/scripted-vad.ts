import { VAD, VADEventType, VADStream } from "@livekit/agents";
import { FRAME_MS } from "./microphone.js";

const MIN_SPEECH_MS = 50;
const MIN_SILENCE_MS = 300;

/** An exact voice detector: a frame is speech if it is not digital silence. */
export class ScriptedVAD extends VAD {
  label = "scripted.VAD";

  constructor() {
    super({ updateInterval: FRAME_MS });
  }

  stream(): VADStream {
    return new Stream(this);
  }
}

class Stream extends VADStream {
  private speaking = false;
  private speechMs = 0;
  private silenceMs = 0;

  constructor(owner: ScriptedVAD) {
    super(owner);
    void this.listen();
  }

  private async listen(): Promise<void> {
    for (;;) {
      const { done, value } = await this.inputReader.read();
      if (done || this.closed) return;
      if (typeof value !== "symbol") this.hear({ voiced: value.data[0] !== 0 });
    }
  }

  private hear({ voiced }: { voiced: boolean }): void {
    this.speechMs += voiced ? FRAME_MS : 0;
    this.silenceMs = voiced ? 0 : this.silenceMs + FRAME_MS;
    this.send(VADEventType.INFERENCE_DONE);
    if (!this.speaking && this.speechMs >= MIN_SPEECH_MS) {
      this.speaking = true;
      this.send(VADEventType.START_OF_SPEECH);
    } else if (this.speaking && this.silenceMs >= MIN_SILENCE_MS) {
      this.speaking = false;
      this.send(VADEventType.END_OF_SPEECH);
      this.speechMs = 0;
    }
  }

  private send(type: VADEventType): void {
    this.sendVADEvent({
      type,
      samplesIndex: 0,
      timestamp: Date.now(),
      speechDuration: this.speechMs,
      silenceDuration: this.silenceMs,
      frames: [],
      probability: this.silenceMs ? 0 : 1,
      inferenceDuration: 0,
      speaking: this.speaking,
      rawAccumulatedSpeech: this.silenceMs ? 0 : this.speechMs,
      rawAccumulatedSilence: this.silenceMs,
    });
  }
}
