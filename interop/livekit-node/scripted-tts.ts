import { shortuuid, tts } from "@livekit/agents";
import type { APIConnectOptions } from "@livekit/agents";
import { AudioFrame } from "@livekit/rtc-node";
import type { Call } from "./call.js";
import { sleep } from "./clock.js";

const SAMPLE_RATE = 16_000;
const WORD_MS = 160;
const TAIL_MS = 10;

/** A streaming synthesiser that, like most real ones, waits for a whole sentence. */
export class ScriptedTTS extends tts.TTS {
  label = "scripted.TTS";

  constructor(private readonly call: Call) {
    super(SAMPLE_RATE, 1, { streaming: true });
  }

  override get model(): string {
    return "scripted-tts";
  }

  override get provider(): string {
    return "scripted";
  }

  stream(options?: { connOptions?: APIConnectOptions }): tts.SynthesizeStream {
    return new Stream(this, this.call, options?.connOptions);
  }

  synthesize(): never {
    throw new Error("this synthesiser only streams");
  }
}

class Stream extends tts.SynthesizeStream {
  label = "scripted.SynthesizeStream";
  private readonly requestId = shortuuid("request_");
  private readonly segmentId = shortuuid("segment_");

  constructor(
    owner: ScriptedTTS,
    private readonly call: Call,
    connOptions?: APIConnectOptions,
  ) {
    super(owner, connOptions);
  }

  protected async run(): Promise<void> {
    let index: number | undefined;
    for await (const sentence of this.sentences()) {
      index ??= await this.begin(sentence);
      if (index === undefined) return;
      this.send(index, sentence.split(" ").length * WORD_MS, { final: false });
    }
    if (index === undefined) return;
    // LiveKit wants the last frame marked, and that is known only once the text has ended.
    this.send(index, TAIL_MS, { final: true });
    this.queue.put(tts.SynthesizeStream.END_OF_STREAM);
  }

  /** Waits until the first audio is due, and returns the index of its line unless cancelled. */
  private async begin(sentence: string): Promise<number | undefined> {
    this.markStarted();
    const start = Date.now();
    const index = this.call.lines.findIndex((line) => line.text.startsWith(sentence));
    const { turn } = this.call.line(index);
    if (!(await sleep(turn.script.ttsMs, this.abortSignal))) return undefined;
    turn.tts ??= { start, end: Date.now() };
    return index;
  }

  private send(index: number, lengthMs: number, { final }: { final: boolean }): void {
    const samples = (lengthMs * SAMPLE_RATE) / 1000;
    const frame = new AudioFrame(new Int16Array(samples).fill(index), SAMPLE_RATE, 1, samples);
    this.queue.put({ requestId: this.requestId, segmentId: this.segmentId, frame, final });
  }

  private async *sentences(): AsyncGenerator<string> {
    let text = "";
    for await (const token of this.input) {
      for (const character of typeof token === "string" ? token : "") {
        text += character;
        if (!".?".includes(character)) continue;
        yield text.trim();
        text = "";
      }
    }
  }
}
