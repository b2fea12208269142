import { describe, expect, it } from "vitest";
import { drain, playTurn } from "../testing/kit-call";

const audio = { audioMs: (ms) => ms };

/** One request for each sentence, each taking `ttsMs` for a second of audio. */
async function bySentence({ turn, engine }, sentences, ttsMs = 100) {
  let speaking = Promise.resolve();
  await drain(turn.llm().stream(engine(...sentences)), (sentence) => {
    speaking = speaking.then(() => {
      const tts = turn.tts();
      tts.text(sentence);
      return drain(tts.stream(engine([ttsMs, 1000]), audio), () => turn.audioSent());
    });
  });
  await speaking;
}

/** One request that is fed every token. */
async function byToken({ turn, engine }, tokens, audioSteps) {
  let [tts, speaking] = [];
  await drain(turn.llm().stream(engine(...tokens)), (token) => {
    tts ??= turn.tts();
    tts.text(token);
    speaking ??= drain(tts.stream(engine(...audioSteps), audio), () => turn.audioSent());
  });
  await speaking;
}

describe("starvation", () => {
  it.each([
    // The first second of audio plays from 300 to 1300, and the next sentence is written at 2200.
    [
      "a slow LLM, by sentence",
      (tools) =>
        bySentence(tools, [
          [200, "One."],
          [2000, "Two."],
        ]),
      900,
    ],
    [
      "an LLM that keeps ahead of the audio",
      (tools) =>
        bySentence(tools, [
          [200, "One."],
          [1000, "Two."],
        ]),
      0,
    ],
    [
      "a slow synthesiser, by sentence",
      (tools) =>
        bySentence(
          tools,
          [
            [200, "A."],
            [200, "B."],
            [4000, "C."],
          ],
          2500,
        ),
      0,
    ],
    // Audio plays from 500 to 1000, and the second sentence is whole at 2200.
    [
      "a slow LLM, by token",
      (tools) =>
        byToken(
          tools,
          [
            [200, "One"],
            [200, "."],
            [600, " Two"],
            [600, " more"],
            [600, "."],
          ],
          [
            [300, 500],
            [1800, 500],
          ],
        ),
      1200,
    ],
    [
      "a slow synthesiser, by token",
      (tools) => byToken(tools, [[10, "One."], ...Array(30).fill([70, " word"])], Array(10).fill([300, 100])),
      0,
    ],
    // The filler plays from 200 to 1200. The tool runs until 3100, and the LLM then takes 300 ms.
    [
      "a tool behind a filler",
      async (tools) => {
        await bySentence(tools, [[100, "One moment."]]);
        await tools.turn.tool("search").run(() => tools.wait(2900));
        await bySentence(tools, [[300, "Found."]]);
      },
      300,
    ],
    [
      "audio of unknown length",
      async ({ turn, engine }) => {
        turn.llm();
        await drain(turn.tts().stream(engine([100, 1])), () => turn.audioSent());
      },
      undefined,
    ],
  ])("with %s", async (_, script, starvedMs) => {
    expect((await playTurn(script)).turn["voice.tts.starved_ms"]).toBe(starvedMs);
  });
});

describe("unheard output", () => {
  // Three seconds of audio, which begin to play at 200 and are all made by 400.
  const answer = (tools) =>
    bySentence(tools, [
      [100, "First."],
      [1, "Second."],
      [1, "The third."],
    ]);
  const output = async (script) =>
    Object.fromEntries(
      Object.entries((await playTurn(script)).turn)
        .filter(([key]) => key.startsWith("voice.output."))
        .map(([key, value]) => [key.slice("voice.output.".length), value]),
    );

  it.each([
    [
      "the agent says what was heard",
      ({ turn }) => turn.heard(700),
      { heard_ms: 700, unheard_ms: 2300, unheard_characters: 17 },
    ],
    [
      "a barge-in stops it",
      ({ turn }) => turn.overlap().audioStopped(),
      { heard_ms: 1200, unheard_ms: 1800, unheard_characters: 10 },
    ],
    ["the caller hangs up", ({ call }) => call.end(), { heard_ms: 1200, unheard_ms: 1800, unheard_characters: 10 }],
    ["nothing says that it was cut", () => undefined, {}],
    [
      "it goes on after a barge-in",
      async ({ turn, wait }) => {
        turn.overlap().audioStopped();
        await wait(300);
        turn.audioSent();
      },
      {},
    ],
  ])("when %s", async (_, cut, want) => {
    const script = async (tools) => {
      await answer(tools);
      await tools.wait(1000);
      await cut(tools);
    };
    expect(await output(script)).toEqual({ generated_ms: 3000, ...want });
  });

  it("is everything when no audio went out", async () => {
    const script = async ({ turn, engine }) => {
      await turn.llm().run(() => ({ usage: { prompt_tokens: 50, completion_tokens: 12 } }));
      const tts = turn.tts();
      tts.text("Too late.");
      await drain(tts.stream(engine([100, 800]), audio));
    };
    expect(await output(script)).toEqual({
      generated_ms: 800,
      heard_ms: 0,
      unheard_ms: 800,
      unheard_characters: 9,
      unheard_tokens: 12,
    });
  });

  it("is unknown when one request did not say how much it made", async () => {
    const script = async (tools) => {
      await answer(tools);
      await tools.turn.tts().run(() => "audio");
      tools.turn.heard(500);
    };
    expect(await output(script)).toEqual({ heard_ms: 500 });
  });
});
