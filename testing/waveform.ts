// Finds sounds in a recording. To be a check on the kit and the agent, it shares neither code nor method with them.
import { readFileSync } from "node:fs";

export interface Sound {
  fromMs: number;
  untilMs: number;
}

/** A sample counts as sound within 26 dB of its channel's loudest. */
const SHARE_OF_PEAK = 0.05;
const SHORTEST_SILENCE_MS = 90;

/** The sounds on each channel of a 16-bit WAV file with a plain 44-byte header. */
export function soundsIn(path: string): { channels: Sound[][]; lengthMs: number } {
  const file = readFileSync(path);
  const [channelCount, perMs] = [file.readUInt16LE(22), file.readUInt32LE(24) / 1000];
  const samples = new Int16Array(file.buffer.slice(file.byteOffset + 44, file.byteOffset + file.length));

  const channels = Array.from({ length: channelCount }, (_, channel) => {
    let peak = 0;
    for (let at = channel; at < samples.length; at += channelCount) peak = Math.max(peak, Math.abs(samples[at]));
    const sounds: Sound[] = [];
    for (let at = channel; at < samples.length; at += channelCount) {
      if (Math.abs(samples[at]) <= Math.max(peak * SHARE_OF_PEAK, 200)) continue;
      const ms = Math.floor(at / channelCount) / perMs;
      const last = sounds.at(-1);
      if (last && ms - last.untilMs < SHORTEST_SILENCE_MS) last.untilMs = ms;
      else sounds.push({ fromMs: ms, untilMs: ms });
    }
    return sounds;
  });
  return { channels, lengthMs: samples.length / channelCount / perMs };
}

/** From the end of the caller's sound nearest to `aboutMs`, to the agent's next sound. */
export function gapNear([caller, agent]: Sound[][], aboutMs: number): number | undefined {
  const distance = (sound: Sound) => Math.abs(sound.untilMs - aboutMs);
  const speech = caller.reduce((nearest, sound) => (distance(sound) < distance(nearest) ? sound : nearest));
  const answer = agent.find((sound) => sound.fromMs > speech.untilMs);
  return answer && answer.fromMs - speech.untilMs;
}
