// The engines against the real local models. It downloads them, so it runs only with TEST_LOCAL_MODELS=1.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { joined } from "../../audio/pcm";
import { openAiEngines } from ".";

describe.runIf(process.env.TEST_LOCAL_MODELS)("the local models", () => {
  let launcher;
  let engines;

  beforeAll(async () => {
    launcher = spawn(process.execPath, ["scripts/local-models.mjs", "--models-only"], {
      stdio: ["ignore", "pipe", "inherit"],
    });
    const endpoints = { asr: {}, llm: {}, tts: {} };
    for await (const line of createInterface(launcher.stdout)) {
      const [, stage, setting, value] = /^TURNSCOPE_(\w+)_(\w+)=(.*)/.exec(line);
      endpoints[stage.toLowerCase()][setting.toLowerCase()] = value;
      if (setting === "VOICE") break;
    }
    engines = openAiEngines(endpoints);
  }, 1_800_000);
  afterAll(() => void launcher.kill());

  function newRequest() {
    const facts = {};
    const note = (more) => Object.assign(facts, more);
    return { facts, signal: new AbortController().signal, stage: { headers: () => ({}), usage: note, describe: note } };
  }

  function transcribe(audio) {
    const recognition = engines.asr.listen();
    recognition.push(audio);
    return recognition.transcript(newRequest());
  }

  const promptOf = (question) => ({
    messages: [
      { role: "system", content: "You are a helpful assistant." },
      { role: "user", content: question },
    ],
    tools: [{ name: "time", description: "Tells the time.", parameters: { type: "object" } }],
  });

  async function ask(question) {
    const request = newRequest();
    let answer = "";
    for await (const { text } of engines.llm.generate(promptOf(question), request)) answer += text;
    return { answer, ...request.facts };
  }

  it("understands its own speech", async () => {
    const parts = [];
    for await (const part of engines.tts.speak("Good morning. The weather is nice today.", newRequest())) {
      parts.push(part);
    }
    expect(await transcribe(joined(parts))).toMatch(/good morning.*weather is nice today/i);
  });

  it("hears no words in silence or in hiss", async () => {
    const hiss = Int16Array.from({ length: 24_000 }, (_, n) => (Math.imul(n * n, 0x9e3779b1) ^ (n << 19)) >> 20);
    expect([await transcribe(new Int16Array(24_000)), await transcribe(hiss)]).toEqual(["", ""]);
  });

  it("answers, and reuses the system message from the second question on", async () => {
    expect(await ask("What is the capital of France?")).toMatchObject({
      answer: expect.stringContaining("Paris"),
      cachedTokens: 0,
    });
    const second = await ask("What is the capital of Italy?");
    expect(second.answer).toContain("Rome");
    expect(second.cachedTokens).toBeGreaterThan(5);
  });
});
