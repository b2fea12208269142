// Calls whose every edge is known, through bad lines. It shares no code with what measures them.
import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../pipeline/random";

const RATE = 16_000;
/** A clip runs from its first sample at 1% of full scale to its last, once its peak is at a half. */
const AUDIBLE = 0.01;
const PROMPTS = "/usr/share/asterisk/sounds/en_US_f_Allison";
const MUSIC = "/usr/share/asterisk/moh";

const QUESTIONS = [
  "Yes.",
  "No, thanks.",
  "What time do you close on Saturdays?",
  "I would like to move my appointment to next week.",
  "My number is five five five, zero one two six.",
  "Is that the best price that you have got?",
  "Could you send it to my office?",
  "Hold on, let me check. It is the twelfth.",
  "Two tickets, please.",
  "Do you sell gift cards?",
];
const ANSWERS = [
  "Sure, I can help with that today.",
  "We close at six. On Sundays we are open until four.",
  "Fine. Which day would suit you best?",
  "Thanks, I have found your booking.",
  "Of course. It should be with you by Friday.",
  "Perfect, that is all set for you now.",
  "Hello, and thank you for calling the shop.",
];
const VOICES = [
  ...["en-us", "en-gb", "en-us+f3", "en-gb-scotland+m3", "en-029+f2"].map((voice) => ["espeak-ng", voice]),
  ...["slt", "rms", "awb", "kal16"].map((voice) => ["flite", voice]),
];
const CODECS = {
  "pcm16 8 kHz": "wav -ar 8000 -c:a pcm_s16le",
  "µ-law": "wav -ar 8000 -c:a pcm_mulaw",
  "A-law": "wav -ar 8000 -c:a pcm_alaw",
  "float 44.1 kHz": "wav -ar 44100 -c:a pcm_f32le",
  "pcm24 48 kHz": "wav -ar 48000 -c:a pcm_s24le",
  MP3: "mp3 -ar 16000 -b:a 32k",
  Opus: "ogg -c:a libopus -b:a 24k",
  FLAC: "flac -ar 22050",
};
const LINES = [
  "clean",
  "hiss 30 dB",
  "hiss 20 dB",
  "rumble and hum",
  "bleed",
  "echo and hiss",
  "tones",
  "hold music",
  "music bed",
];

const run = (program: string, args: string[], input?: Uint8Array) =>
  execFileSync(program, args, { input, maxBuffer: 2 ** 28, stdio: ["pipe", "pipe", "ignore"] });
const samplesOf = (input: string[], bytes?: Uint8Array) =>
  new Float32Array(
    new Uint8Array(run("ffmpeg", [...input, "-ac", "1", "-ar", `${RATE}`, "-f", "f32le", "-"], bytes)).buffer,
  );

/** What lies above half the file's rate is not in the file, so it is no part of the truth. */
function trimmed(path: string, fileRate: number) {
  const samples = samplesOf(["-i", path, "-af", `aresample=${fileRate}`]);
  const peak = samples.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
  const scaled = samples.map((sample) => (0.5 * sample) / peak);
  const isAudible = (sample: number) => Math.abs(sample) >= AUDIBLE;
  return scaled.subarray(scaled.findIndex(isAudible), scaled.findLastIndex(isAudible) + 1);
}

const clips = new Map<string, Float32Array>();
function speak(folder: string, [program, voice]: string[], text: string, fileRate: number) {
  const [key, path] = [`${voice} ${fileRate} ${text}`, join(folder, ".clip.wav")];
  if (!clips.has(key)) {
    run(program, program === "flite" ? ["-voice", voice, "-t", text, "-o", path] : ["-v", voice, "-w", path, text]);
    clips.set(key, trimmed(path, fileRate));
  }
  return clips.get(key);
}

const powerOf = (samples: Float32Array) =>
  samples.reduce((total, sample) => total + sample * sample, 0) / samples.length;
const gainOf = (decibels: number) => 10 ** (decibels / 20);
const tone = (ms: number, ...hz: number[]) =>
  Float32Array.from({ length: (ms * RATE) / 1000 }, (_, at) =>
    hz.reduce((sum, one) => sum + 0.1 * Math.sin((2 * Math.PI * one * at) / RATE), 0),
  );

function add(track: Float32Array, sound: Float32Array, atMs: number, gain = 1) {
  const from = Math.round((atMs * RATE) / 1000);
  for (let index = 0; index < sound.length && from + index < track.length; index++)
    track[from + index] += gain * sound[index];
}

export interface MadeUpRecording {
  path: string;
  line: string;
  codec: string;
  voice: string;
  turns: { endMs: number; latencyMs: number }[];
}

/** Needs espeak-ng, flite, ffmpeg, and Debian's asterisk-core-sounds-en-wav and asterisk-moh-opsound-wav. */
export function makeRecording(folder: string, number: number, seed: number): MadeUpRecording {
  const random = new Random(seed * 1000 + number);
  const [line, [codec, encoding]] = [LINES[number % LINES.length], Object.entries(CODECS)[number % 8]];
  const [callerVoice, agentVoice] = [random.pick(VOICES), random.pick(VOICES)];
  const fileRate = encoding.includes("-ar 8000") ? 8000 : RATE;
  const prompts = readdirSync(PROMPTS).filter((name) => /^(vm|conf|dir|queue)-.*\.wav$/.test(name));
  const person = (): Float32Array => {
    const clip = trimmed(join(PROMPTS, random.pick(prompts)), RATE);
    return clip.length > 0.5 * RATE && clip.length < 5 * RATE ? clip : person();
  };
  const realSide = ["caller", "agent", "neither", "neither", "neither"][number % 5];
  const question = () =>
    realSide === "caller" ? person() : speak(folder, callerVoice, random.pick(QUESTIONS), fileRate);
  const answer = () => (realSide === "agent" ? person() : speak(folder, agentVoice, random.pick(ANSWERS), fileRate));
  const music = (ms: number) => {
    const file = join(MUSIC, random.pick(readdirSync(MUSIC).filter((name) => name.endsWith(".wav"))));
    const piece = samplesOf(["-stream_loop", "1", "-ss", `${random.between(5, 60)}`, "-t", `${ms / 1000}`, "-i", file]);
    return piece.map(
      (
        (gain) => (sample) =>
          gain * sample
      )(0.08 / Math.sqrt(powerOf(piece))),
    );
  };

  const [caller, agent] = [0, 1].map(() => new Float32Array(200 * RATE));
  const [callerGain, agentGain] = [gainOf(random.between(-14, 3)), gainOf(random.between(-6, 3))];
  let atMs = random.between(300, 1200);
  const play = (track: Float32Array, clip: Float32Array) => {
    add(track, clip, atMs, track === caller ? callerGain : agentGain);
    atMs += (1000 * clip.length) / RATE;
  };
  play(agent, speak(folder, agentVoice, ANSWERS.at(-1), fileRate));
  const turns = Array.from({ length: 8 }, (_, index) => {
    atMs += random.between(700, 1800);
    play(caller, question());
    const fills = index % 2 === 0 && (line === "tones" || line === "hold music");
    const turn = { endMs: atMs, latencyMs: fills ? random.between(2500, 7000) : random.between(250, 2500) };
    if (fills && line === "hold music")
      add(agent, music(turn.latencyMs - 900), atMs + 400, agentGain * gainOf(random.between(-10, 0)));
    if (fills && line === "tones") {
      add(caller, tone(120, 770, 1336), atMs + 400);
      add(agent, random.pick([tone(300, 1400), tone(1200, 440, 480), tone(1000, 425)]), atMs + 800);
    }
    atMs += turn.latencyMs;
    play(agent, answer());
    return turn;
  });
  const length = Math.round(((atMs + 1000) * RATE) / 1000);

  const [dryCaller, dryAgent] = [caller.slice(), agent.slice()];
  const delayMs = line === "bleed" ? random.between(0, 15) : random.between(60, 350);
  if (line === "bleed" || line === "echo and hiss") {
    for (const [later, decibels] of [
      [0, 0],
      [17, -7],
      [43, -12],
      [80, -18],
    ]) {
      add(caller, dryAgent, delayMs + later, (callerGain / agentGain) * gainOf(decibels - 18));
      add(agent, dryCaller, delayMs + later, (agentGain / callerGain) * gainOf(decibels - 24));
    }
  }
  if (line === "music bed") add(agent, music(atMs + 1000), 0, agentGain * gainOf(-22));
  const noiseDecibels = { "hiss 30 dB": -30, "hiss 20 dB": -20, "rumble and hum": -22, "echo and hiss": -30 }[line];
  for (const [track, gain] of noiseDecibels === undefined
    ? []
    : ([
        [caller, callerGain],
        [agent, agentGain],
      ] as const)) {
    let low = 0;
    const noise = Float32Array.from({ length }, (_, at) => {
      const white = random.between(-1, 1);
      low = 0.97 * low + white;
      return line === "rumble and hum"
        ? low + 2 * Math.sin((2 * Math.PI * 50 * at) / RATE) + Math.sin((2 * Math.PI * 150 * at) / RATE)
        : white;
    });
    add(track, noise, 0, gain * gainOf(noiseDecibels) * Math.sqrt(powerOf(answer()) / powerOf(noise)));
  }

  const [extension, ...flags] = encoding.split(" ");
  const [raw, path] = [join(folder, ".call.raw"), join(folder, `call-${number}.${extension}`)];
  writeFileSync(
    raw,
    Float32Array.from({ length: 2 * length }, (_, at) => (at % 2 === 0 ? caller : agent)[at >> 1]),
  );
  run("ffmpeg", ["-y", "-f", "f32le", "-ar", `${RATE}`, "-ac", "2", "-i", raw, ...flags, path]);
  return { path, line, codec, voice: realSide === "neither" ? "synthetic" : "one human", turns };
}
