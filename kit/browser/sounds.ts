/** Milliseconds on the audio context's clock. A sound that is still going on ends at Infinity. */
export interface Sound {
  start: number;
  end: number;
}

const MOST_SOUNDS = 512;
const NAME = "turnscope-sounds";

// A sound ends after 120 ms of quiet, which bridges the closures inside a word. One under 20 ms is a click.
const WORKLET = `registerProcessor("${NAME}", class extends AudioWorkletProcessor {
  constructor({ processorOptions }) {
    super();
    this.power = processorOptions.power;
    this.sounds = [];
    this.port.onmessage = () => (this.isStopped = true);
  }
  process(inputs) {
    const now = currentTime * 1000;
    inputs.forEach(([samples = []], input) => {
      let sum = 0;
      for (const sample of samples) sum += sample * sample;
      let sound = this.sounds[input];
      if (sum > this.power * samples.length) {
        sound ??= this.sounds[input] = { start: now };
        sound.end = now + (samples.length * 1000) / sampleRate;
        if (!sound.isTold && (sound.isTold = sound.end - sound.start >= 20))
          this.port.postMessage([input, sound.start, Infinity]);
      } else if (sound && now - sound.end > 120) {
        if (sound.isTold) this.port.postMessage([input, sound.start, sound.end]);
        this.sounds[input] = undefined;
      }
    });
    return !this.isStopped;
  }
})`;

const prepared = new WeakMap<AudioContext, Promise<void>>();

/** Keeps a list of the latest sounds in each stream, timed on the audio thread so that a busy page does not shift them. */
export async function listenTo(
  context: AudioContext,
  streams: MediaStream[],
  thresholdDb: number,
): Promise<{ sounds: Sound[][]; stop: () => void }> {
  if (!prepared.has(context)) {
    const url = URL.createObjectURL(new Blob([WORKLET], { type: "text/javascript" }));
    prepared.set(
      context,
      context.audioWorklet.addModule(url).finally(() => URL.revokeObjectURL(url)),
    );
  }
  await prepared.get(context);
  const sounds = streams.map((): Sound[] => []);
  const node = new AudioWorkletNode(context, NAME, {
    numberOfInputs: streams.length,
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { power: 10 ** (thresholdDb / 10) },
  });
  node.port.onmessage = ({ data: [input, start, end] }: MessageEvent<[number, number, number]>) => {
    const list = sounds[input] ?? [];
    if (end < Infinity) list.pop();
    if (list.push({ start, end }) > MOST_SOUNDS) list.shift();
  };
  const sources = streams.map((stream) => context.createMediaStreamSource(stream));
  sources.forEach((source, input) => source.connect(node, 0, input));
  // Its output is silent. A node that leads nowhere may not be run.
  node.connect(context.destination);
  const stop = (): void => {
    node.port.postMessage("stop");
    for (const part of [node, ...sources]) part.disconnect();
  };
  return { sounds, stop };
}
