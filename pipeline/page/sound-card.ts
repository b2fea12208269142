import { FRAME_MS, SAMPLE_RATE } from "../audio/pcm";

/** The browser's microphone and speaker, with times on the clock of `performance.now()`. */
export class SoundCard {
  readonly #playing = new Set<AudioBufferSourceNode>();
  /** Where the last frame ends, on the page's clock and on the audio clock. */
  #next = { at: NaN, seconds: 0 };

  private constructor(
    private readonly context: AudioContext,
    private readonly microphone: MediaStream,
  ) {}

  static async open(): Promise<SoundCard> {
    // Automatic gain would lift the room's noise to the level of speech.
    const audio = { channelCount: 1, echoCancellation: true, noiseSuppression: true, autoGainControl: false };
    const microphone = await navigator.mediaDevices.getUserMedia({ audio });
    const context = new AudioContext({ sampleRate: SAMPLE_RATE, latencyHint: "interactive" });
    await context.audioWorklet.addModule("microphone.js");
    return new SoundCard(context, microphone);
  }

  listen(onFrame: (frame: Int16Array, endedAt: number) => void): void {
    const settings: MediaTrackSettings & { latency?: number } = this.microphone.getTracks()[0]?.getSettings() ?? {};
    const inputDelayMs = 1000 * (settings.latency ?? 0);
    const worklet = new AudioWorkletNode(this.context, "microphone", { numberOfOutputs: 0 });
    worklet.port.onmessage = ({ data }: MessageEvent<Int16Array>) => onFrame(data, performance.now() - inputDelayMs);
    this.context.createMediaStreamSource(this.microphone).connect(worklet);
  }

  /** Returns when the frame will be heard. */
  play(frame: Int16Array, at: number): number {
    const { context } = this;
    // The audio clock moves in steps, so a frame that follows another is placed by that one.
    const seconds = at === this.#next.at ? this.#next.seconds : context.currentTime + (at - performance.now()) / 1000;
    this.#next = { at: at + FRAME_MS, seconds: seconds + FRAME_MS / 1000 };
    const buffer = new AudioBuffer({ length: frame.length, sampleRate: SAMPLE_RATE });
    buffer.copyToChannel(
      Float32Array.from(frame, (sample) => sample / 32_768),
      0,
    );
    const source = new AudioBufferSourceNode(context, { buffer });
    source.connect(context.destination);
    source.onended = () => this.#playing.delete(source);
    source.start(Math.round(Math.max(seconds, 0) * SAMPLE_RATE) / SAMPLE_RATE);
    this.#playing.add(source);
    const { contextTime = 0, performanceTime } = context.getOutputTimestamp();
    return performanceTime ? performanceTime + 1000 * (seconds - contextTime) : at + 1000 * context.outputLatency;
  }

  silence(): void {
    for (const source of this.#playing) source.stop();
  }

  close(): void {
    for (const track of this.microphone.getTracks()) track.stop();
    if (this.context.state !== "closed") void this.context.close();
  }
}
