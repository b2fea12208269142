import { ALWAYS, type PlannedStep, type Script } from "./plan";

// Without commas, at which espeak-ng pauses for longer than Pipecat's voice detector waits.
const QUESTIONS = [
  "What time do you close today?",
  "Is my order ready?",
  "Can I come in on Tuesday?",
  "How much does it cost?",
  "Where are you located?",
  "I would like to pay my bill.",
  "Do you have any in blue?",
];
const LONG_REPLY = "We have a great many things on offer this week and I would be glad to tell you all about them.";

let asked = 0;
const ask = (name: string, plan: Partial<PlannedStep> = {}): PlannedStep => ({
  name,
  say: QUESTIONS[asked++ % QUESTIONS.length],
  ...plan,
});
const plain = (): PlannedStep => ask("plain");
const lookUp = (delayMs: number): PlannedStep => ask("tool", { tool: { name: "lookup", delayMs } });
const book = (delayMs: number): PlannedStep =>
  ask("filler", { tool: { name: "book", delayMs }, reply: "You are booked.", answers: 2 });
const longAnswer = (): PlannedStep => ask("long answer", { reply: LONG_REPLY });
const bargeIn = (overAfterMs: number, plan: Partial<PlannedStep> = {}): PlannedStep =>
  ask("barge-in", { overAfterMs, ...plan });
const idle = (): PlannedStep => ({ name: "idle", aside: "silence", reply: "Are you still there?" });
const noAnswer = { answers: 1, patienceMs: 4000 };

export const SCRIPTS: Record<string, Script> = {
  short: { steps: [plain(), lookUp(500)] },
  delays: {
    steps: [
      plain(),
      ask("slow ASR", { stt: { delayMs: 900 } }),
      ask("slow LLM", { llm: { delayMs: 1500 } }),
      ask("slow TTS", { tts: { delayMs: 800 } }),
      ask("empty first chunk", { llm: { delayMs: 900, emptyFirstChunk: true } }),
      ask("slow tokens", { llm: { tokenMs: 150 } }),
      ask("leading silence", { tts: { leadMs: 300 } }),
      ask("short pause", { say: ["I would like to", 350, "change my booking."] }),
      ask("stall", { tts: { stallMs: 3000 }, reply: "We are open until five on every weekday.", answers: 2 }),
      ask("fast", { stt: { delayMs: 60 }, llm: { delayMs: 80 }, tts: { delayMs: 60 } }),
      ask("two sentences", { reply: "Yes we do. Come any time." }),
      ask("very slow LLM", { llm: { delayMs: 4500, emptyFirstChunk: true } }),
      plain(),
    ],
  },
  tools: {
    steps: [
      book(3000),
      lookUp(800),
      plain(),
      lookUp(2000),
      book(2500),
      plain(),
      ask("handoff", { tool: { name: "transfer" }, reply: "This is billing." }),
      plain(),
      ask("slow LLM", { llm: { delayMs: 1100 } }),
      plain(),
    ],
  },
  idle: {
    customParameters: { idle_secs: "4" },
    steps: [plain(), idle(), plain(), lookUp(600), idle(), ask("slow TTS", { tts: { delayMs: 600 } }), plain()],
  },
  overlaps: {
    steps: [
      longAnswer(),
      bargeIn(1000),
      longAnswer(),
      bargeIn(1500, { reply: LONG_REPLY }),
      bargeIn(800),
      { name: "noise", aside: "noise", noiseMs: 500, ...noAnswer },
      plain(),
      { name: "mumble", aside: "noise", say: "Hum a num.", unintelligible: true, ...noAnswer },
      longAnswer(),
      { name: "mumble over", aside: "noise", say: "Hum a num.", unintelligible: true, overAfterMs: 1000, ...noAnswer },
      longAnswer(),
      { name: "backchannel", aside: "backchannel", say: "Okay.", overAfterMs: 1000, ...noAnswer },
      plain(),
    ],
  },
  failures: {
    steps: [
      plain(),
      ask("ASR retried", { stt: { failures: 1 } }),
      ask("LLM retried", { llm: { failures: 1 } }),
      ask("TTS retried", { tts: { failures: 1 } }),
      ask("LLM down", { llm: { failures: ALWAYS } }),
      plain(),
      ask("TTS down", { tts: { failures: ALWAYS } }),
      plain(),
      ask("ASR down", { stt: { failures: ALWAYS } }),
      plain(),
    ],
  },
  fallback: {
    customParameters: { fallback: "1" },
    steps: [plain(), ask("fallback", { llm: { failures: ALWAYS } }), plain(), lookUp(400), plain()],
  },
  keypad: { steps: [plain(), { name: "keypad", press: "12#", patienceMs: 6000 }, plain()] },
};
