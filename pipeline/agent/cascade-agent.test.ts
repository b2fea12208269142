import { startTurnscope } from "@turnscope/kit";
import { afterAll, beforeAll, expect, it } from "vitest";
import { cleanUp, serve } from "../../testing/command";
import { Phone } from "../callers/phone";
import { Tape } from "../callers/tape";
import { through } from "../callers/network";
import { Random } from "../random";
import { sleep, VirtualClock } from "../time";
import { cascadeDial } from "./session";

let server;
beforeAll(async () => void (server = await serve()));
afterAll(cleanUp);

const tone = (ms) => Int16Array.from({ length: ms * 16 }, (_, n) => 6000 * Math.cos(n / 5));
const ANSWER = ["one two three four five six.", " seven", " eight", " nine."];

/**
 * A call with engines of fixed speed: 50 ms to transcribe, 100 ms to the first token and 1 s between tokens,
 * and 80 ms to the first audio. A word is 260 ms of tone and a 40 ms gap. The network takes 10 ms each way.
 */
async function call(script, { strategy = "stop", isSequential = false, replies = [], ...engines } = {}) {
  const clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  const origin = clock.now();
  const turnscope = startTurnscope({ url: server.url, clock });
  const seen = { prompts: [], spoken: [], cancelled: [], frames: [] };
  const wait = (ms, signal, name) =>
    sleep(clock, ms, signal).catch((error) => {
      seen.cancelled.push(name);
      throw error;
    });
  let words;
  const settings = {
    engines: {
      asr: {
        about: {},
        listen: () => ({ push() {}, transcript: ({ signal }) => wait(50, signal, "asr").then(words) }),
      },
      llm: {
        about: { provider: "own" },
        async *generate({ messages }, { signal }) {
          seen.prompts.push(messages.slice(2).map(({ role, content }) => `${role}: ${content}`));
          for (const [n, output] of (replies.shift() ?? ANSWER).entries()) {
            await wait(n === 0 ? 100 : n === 1 ? 20 : 1000, signal, "llm");
            yield typeof output === "string" ? { text: output } : output;
          }
        },
      },
      tts: {
        about: {},
        async *speak(text, { signal }) {
          seen.spoken.push(text);
          for (const n of text.split(" ").keys()) {
            await wait(n === 0 ? 80 : 290, signal, "tts");
            yield* [tone(260), new Int16Array(640)];
          }
        },
      },
      ...engines,
    },
    ...{ strategy, isSequential, endpointingMs: 200, greeting: "Hi.", instructions: () => "Be brief." },
    tools: [{ name: "look", run: (json) => wait(300).then(() => `found ${json}`) }],
  };
  const id = crypto.randomUUID();
  const network = { delayMs: 10, jitterMs: 0, lossRate: 0 };
  const dial = through(network, clock, new Random(1), cascadeDial(turnscope, { id }, clock, settings));
  const tape = new Tape(origin);
  const phone = new Phone({ dial, clock, noise: 10, tape });
  const until = (ms) => sleep(clock, origin + ms - clock.now());
  const say = async (text, fromMs, untilMs) => {
    await until(fromMs);
    words = typeof text === "string" ? () => text : text;
    await until(phone.makeSound(tone(untilMs - fromMs), origin + fromMs) - origin + 20);
  };
  await Promise.all([script(say, until).then(() => phone.hangUp()), clock.runUntil(Infinity)]);
  await turnscope.shutdown();
  const earpiece = tape.agent.render();
  return {
    ...seen,
    peak: (fromMs, untilMs) => Math.max(0, ...earpiece.subarray(fromMs * 16, untilMs * 16)),
    expectTurns: (want) =>
      expect.poll(async () => (await server.allTurns(`conversationId=${id}`)).slice(1)).toMatchObject(want),
  };
}

// The question ends at 2,000 ms. The agent's audio then leaves at 2,410, and is heard from about 2,460.
const askThen = (text, fromMs, untilMs) => async (say, until) => {
  await say("Question?", 1000, 2000);
  if (text !== undefined) await say(text, fromMs, untilMs);
  await until(9000);
};

it("speaks while the model is still writing, and the stages are the engines' own times", async () => {
  const { expectTurns, spoken } = await call(askThen());
  expect(spoken).toEqual(["Hi.", "one two three four five six.", "seven eight nine."]);
  const stagesMs = { transport: expect.closeTo(21, -1), endpointing: 150, asr: 50, llm: 100, chunking: 20, tts: 80 };
  await expectTurns([{ gapMs: 400, stagesMs, latencyBasis: "client", outcome: "clean", warnings: [] }]);
});

it("waits for each stage's whole output in sequential mode", async () => {
  const { expectTurns, spoken } = await call(askThen(), { isSequential: true });
  expect(spoken.slice(1)).toEqual([ANSWER.join("")]);
  await expectTurns([{ stagesMs: { endpointing: 200, asr: 50, llm: 2120, chunking: 0, tts: 80 + 8 * 290 } }]);
});

it("stops for a barge-in, cancels its engines, flushes the client, and tells the model what was heard", async () => {
  const { expectTurns, cancelled, prompts, peak } = await call(askThen("Wait, no.", 3000, 3800));
  expect(cancelled.toSorted()).toEqual(["llm", "tts"]);
  // The agent decides at 3,250, and the flush takes 10 ms. The caller is then most of the way through "three".
  expect([peak(3250, 3259) > 5000, peak(3261, 4200)]).toEqual([true, 0]);
  expect(prompts[1]).toEqual(["user: Question?", "assistant: one two three…", "user: Wait, no."]);
  await expectTurns([{ overlaps: [{ kind: "barge_in", detectMs: 220, stopMs: 220 }] }, { gapMs: 400 }]);
});

it("hands over at the end of the word", async () => {
  const { expectTurns, peak } = await call(askThen("Wait, no.", 2900, 3800), { strategy: "handover" });
  expect([peak(3290, 3310) > 5000, peak(3325, 4200)]).toEqual([true, 0]);
  await expectTurns([{ overlaps: [{ kind: "barge_in", detectMs: 220, stopMs: 340 }] }, { gapMs: 400 }]);
});

it("ducks under a cough and comes back, and stops for speech", async () => {
  const coughed = await call(askThen("", 2800, 3200), { strategy: "duck" });
  expect([coughed.peak(3000, 3200), coughed.peak(3700, 3900)]).toEqual(
    [1500, 6000].map((it) => expect.closeTo(it, -1)),
  );
  await coughed.expectTurns([{ overlaps: [{ kind: "backchannel" }] }]);
  const spoke = await call(askThen("Wait, no.", 2800, 3800), { strategy: "duck" });
  await spoke.expectTurns([{ overlaps: [{ kind: "barge_in", stopMs: 480 }] }, { gapMs: 400 }]);
});

it.each([
  ["ignores a short nod", ["Yeah.", 3000, 3160], [{ overlaps: [{ kind: "backchannel" }] }]],
  ["goes on after a long nod", ["Mm-hm.", 3000, 3400], [{ overlaps: [{ kind: "false_barge_in" }] }]],
  ["goes on after a cough", ["", 3000, 3400], [{ overlaps: [{ kind: "false_barge_in" }], outcome: "clean" }]],
  ["stops for a short word", ["Stop!", 3000, 3160], [{ overlaps: [{ kind: "barge_in", stopMs: 340 }] }, {}]],
  ["answers a yes once it is silent", ["Yes.", 7000, 7160], [{ overlaps: [] }, { gapMs: 400 }]],
  ["holds its answer while the user goes on", ["And this?", 2300, 3000], [{ answered: false }, { gapMs: 400 }]],
])("%s", async (_, sound, want) => {
  await (await call(askThen(...sound))).expectTurns(want);
});

it("does not count a transcript that it dropped, when the user went on, as an abandoned request", async () => {
  const { expectTurns, cancelled } = await call(askThen("And this?", 2080, 3000));
  expect(cancelled).toEqual(["asr"]);
  await expectTurns([{ gapMs: 400, abandonedRequests: 0 }]);
});

it.each([
  ["a noise", "", ["user: Where is it?"]],
  ["the rest of the sentence", "Please.", ["user: Where is it?", "user: Please."]],
])("keeps a question whose transcript comes after that of %s", async (_, second, prompt) => {
  const { prompts, peak } = await call(async (say, until) => {
    await say(() => until(3500).then(() => "Where is it?"), 1000, 2000);
    await say(second, 2400, 2700);
    await until(6000);
  });
  expect([prompts.at(-1), peak(3600, 4200) > 5000]).toEqual([prompt, true]);
});

it.each([
  ["over its last word", ["Yes.", 3300, 3700]],
  ["after it", ["Uh-huh.", 4500, 4900]],
])("takes assent to a question as an answer: %s", async (_, sound) => {
  const { prompts } = await call(askThen(...sound), { replies: [["Shall I order it?"]] });
  expect(prompts[1].at(-1)).toBe(`user: ${sound[0]}`);
});

it("says the rest again after a cough, without asking the model twice", async () => {
  const { prompts, spoken } = await call(askThen("", 3200, 3600), { replies: [["One. Two three four five six."]] });
  expect([prompts.length, spoken.slice(2)]).toEqual([1, Array(2).fill("Two three four five six.")]);
});

it("shows dead air when it fails to go on after a cough", async () => {
  const { expectTurns } = await call(askThen("", 3000, 3400), { replies: [ANSWER, []] });
  await expectTurns([{ outcome: "dead_air", longestSilenceMs: 5600 }]);
});

it("counts a barge-in that begins in a short stall", async () => {
  const replies = [["one.", " two", " three", " four."]];
  const { expectTurns } = await call(askThen("Wait, no.", 2800, 3600), { replies });
  await expectTurns([{ overlaps: [{ kind: "barge_in" }] }, { gapMs: 400 }]);
});

it("does not take a long answer in sequential mode for a silent model", async () => {
  const { expectTurns } = await call(askThen(), { isSequential: true, fallbackLlm: { about: {} } });
  await expectTurns([{ failed: false, stagesMs: { llm: 2120 } }]);
});

it("says a filler, runs the tool, and gives the model its result", async () => {
  const replies = [["One moment.", { toolCall: { id: "1", name: "look", arguments: "{}" } }], ["Here."]];
  const { expectTurns, prompts } = await call(askThen(), { replies });
  expect(prompts[1]).toEqual(["user: Question?", "assistant: One moment.", "tool: found {}"]);
  await expectTurns([{ gapMs: 400, dimensions: { tool: "look" } }]);
});

it("turns to the fallback when the model stays silent", async () => {
  const stuck = (provider) => ({
    about: { provider },
    async *generate(_, { signal }) {
      if (provider === "own")
        await new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
      yield { text: "Here." };
    },
  });
  const { expectTurns } = await call(askThen(), { llm: stuck("own"), fallbackLlm: stuck("other") });
  await expectTurns([{ stagesMs: { llm: 1200 }, failed: true, dimensions: { llmProvider: "other" } }]);
});

it.each([
  ["fails", () => Promise.reject(new Error("down")), true],
  ["hangs", () => new Promise(() => undefined), false],
])("shows a turn as unanswered when the recogniser %s, and answers the next", async (_, transcript, failed) => {
  const { expectTurns } = await call(async (say, until) => {
    await say(transcript, 1000, 2000);
    await say("Hello?", 5000, 5500);
    await until(9000);
  });
  await expectTurns([{ outcome: "unanswered", abandonedStage: "asr", failed }, { gapMs: 400 }]);
});
