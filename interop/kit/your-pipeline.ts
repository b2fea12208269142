// Scripted stand-ins for the user's own parts in the kit's example. They note the wall-clock truth.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const truth = {
  kind: "normal",
  initiator: "user",
  speechEnd: 0,
  latencyMs: 0,
  asrMs: 0,
  llmMs: 0,
  ttsMs: 0,
  overlap: null,
};

async function timed(ms: number): Promise<number> {
  const start = Date.now();
  await sleep(ms);
  return Date.now() - start;
}

export const detector = {
  speechStart: (): Promise<number> => Promise.resolve(Date.now()),
  speechEnd: (): Promise<number> => sleep(300).then(() => (truth.speechEnd = Date.now())),
};

export const recogniser = {
  async finish(): Promise<string> {
    truth.asrMs = await timed(120);
    return "When do you open?";
  },
};

export const llm = {
  async *generate(transcript: string): AsyncGenerator<string> {
    truth.llmMs = await timed(200);
    yield* [transcript.endsWith("?") ? "At " : "Hello ", "nine."];
  },
};

export const tts = {
  async *speak(text: string): AsyncGenerator<Buffer> {
    truth.ttsMs = await timed(90);
    yield Buffer.alloc(text.length);
  },
};

export const speaker = {
  async play(audio: Buffer): Promise<void> {
    truth.latencyMs ||= Date.now() - truth.speechEnd;
    await sleep(audio.length * 20);
    const truthFile = process.argv[3];
    if (truthFile)
      writeFileSync(truthFile, JSON.stringify({ framework: "kit", version: "this checkout", turns: [truth] }));
  },
};
