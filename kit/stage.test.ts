import { getEventListeners } from "node:events";
import { describe, expect, it } from "vitest";
import { drain, playTurn } from "../testing/kit-call";

const audio = { audioMs: (ms) => ms };

describe("a stream's pace", () => {
  const steps = [
    [100, 400],
    [30, 400],
    [120, 200],
  ];

  it("gives the gaps and the real-time factor", async () => {
    const { named } = await playTurn(({ turn, engine }) => drain(turn.tts().stream(engine(...steps), audio)));
    expect(named("tts")).toMatchObject([
      {
        output_ready: 100,
        "voice.stream.chunks": 3,
        "voice.stream.longest_gap_ms": 120,
        "voice.usage.audio_seconds": 1,
        "voice.real_time_factor": 0.25,
      },
    ]);
  });

  it("does not blame the engine for a consumer that plays each chunk before it asks for the next", async () => {
    const { named } = await playTurn(({ turn, engine, wait }) =>
      drain(turn.tts().stream(engine(...steps), audio), wait),
    );
    const [tts] = named("tts");
    expect(tts).toMatchObject({ "voice.stream.longest_gap_ms": 120, "voice.stream.held_ms": 1000 });
    expect(tts).not.toHaveProperty(["voice.real_time_factor"]);
  });

  it("does not count the wait for text as work", async () => {
    const { named } = await playTurn(async ({ turn, engine, wait }) => {
      const tts = turn.tts();
      tts.text("One.");
      const reading = drain(tts.stream(engine([100, 500], [2000, 500]), audio));
      await wait(2000);
      tts.text("Two.");
      await reading;
    });
    expect(named("tts")[0]["voice.real_time_factor"]).toBe(0.2);
  });

  it("passes chunks on when a caller's function throws, and then reports no audio length", async () => {
    const seen = [];
    const { named } = await playTurn(({ turn, engine }) =>
      drain(
        turn.tts().stream(engine([10, "ab"], [10, null], [10, "c"]), { audioMs: (chunk) => chunk.length }),
        (chunk) => seen.push(chunk),
      ),
    );
    expect(seen).toEqual(["ab", null, "c"]);
    expect(named("tts")[0]).not.toHaveProperty(["voice.usage.audio_seconds"]);
  });

  it("closes the source when the consumer leaves", async () => {
    const { named } = await playTurn(async ({ turn, engine }) => {
      const source = engine([10, "a"], [10, "b"]);
      for await (const token of turn.llm().stream(source)) if (token) break;
      expect(await source.next()).toEqual({ done: true, value: undefined });
    });
    expect([named("llm"), named("run_on")]).toMatchObject([[{ to: 10, "voice.cancelled": true }], []]);
  });
});

describe("after a cancel at 150 ms, with the turn ended at once", () => {
  const cancelled = (read) =>
    playTurn(async (tools) => {
      const cancel = new AbortController();
      void read(tools.turn.llm({ signal: cancel.signal }), { ...tools, signal: cancel.signal }).catch(() => undefined);
      await tools.wait(150);
      cancel.abort();
    });

  it.each([
    {
      name: "an engine that goes on to its end",
      read: (llm, { engine }) =>
        drain(llm.stream(engine([100, "a"], [100, "b"], [200, { usage: { completion_tokens: 9 } }]))),
      want: [
        {
          from: 150,
          to: 400,
          "voice.stream.chunks": 2,
          "gen_ai.usage.output_tokens": 9,
          "voice.run_on.at_least": false,
        },
      ],
    },
    {
      name: "an engine that stops at once",
      read: (llm, { wait, signal }) => llm.run(() => wait(900, signal)),
      want: [{ from: 150, to: 150, "voice.run_on.at_least": false }],
    },
    {
      name: "an engine that never stops",
      read: (llm) => llm.run(() => new Promise(() => undefined)),
      want: [{ to: 10_150, "voice.run_on.at_least": true }],
    },
    {
      name: "a consumer that leaves at the next chunk",
      read: async (llm, { engine }) => {
        for await (const token of llm.stream(engine([220, "a"], [500, "b"]))) if (token) break;
      },
      want: [{ to: 220, "voice.run_on.at_least": true }],
    },
    {
      name: "a consumer too busy to see when the engine stopped",
      read: (llm, { engine, wait }) => drain(llm.stream(engine([100, "a"])), () => wait(800)),
      want: [],
    },
  ])("times $name", async ({ read, want }) => {
    const { named, turn } = await cancelled(read);
    expect(named("run_on")).toMatchObject(want);
    expect([named("llm"), turn.to]).toMatchObject([[{ to: 150, "voice.cancelled": true }], 150]);
  });
});

it("takes a timeout for a failure, and a signal that is aborted already for a cancel", async () => {
  const { named } = await playTurn(async ({ turn, wait }) => {
    turn.tool("slow", { signal: AbortSignal.abort(new DOMException("", "TimeoutError")) });
    turn.tts({ signal: AbortSignal.abort() });
    await wait(50);
  });
  expect(named("tool")).toMatchObject([{ "error.type": "TimeoutError" }]);
  expect(named("tts")).toMatchObject([{ to: 0, "voice.cancelled": true }]);
});

it("puts one listener on a signal that many requests share", async () => {
  const cancel = new AbortController();
  const { named } = await playTurn(async ({ turn, wait }) => {
    for (let sentence = 0; sentence < 20; sentence++) turn.tts({ signal: cancel.signal });
    expect(getEventListeners(cancel.signal, "abort")).toHaveLength(1);
    cancel.abort();
    await wait(50);
  });
  expect(named("tts").map(({ to }) => to)).toEqual(Array(20).fill(0));
});

describe("text sent to a synthesiser", () => {
  const spoken = (requests, options) =>
    playTurn(async ({ turn }) => {
      for (const pieces of requests) {
        const tts = turn.tts();
        for (const piece of pieces) tts.text(piece);
        tts.end();
      }
    }, options).then(({ named }) => named("tts"));
  const total = (spans, key) => spans.reduce((sum, span) => sum + span[key], 0);

  it.each([
    ["plain prose", [["It is well-known: 3.50, at 10:30. ", "20 are left - see #4 or snake_case."]], 0, 0],
    ["emphasis, code and a link", [["**Now** try `ls` or [this](http://a)."]], 5, 0],
    ["a heading and bullets", [["# Hours\n- Monday"], ["- Tuesday"]], 3, 0],
    ["a mark split over tokens", [["*", "*bold*", "*"]], 2, 0],
    ["a price split over requests", [["It costs 3."], ["50 dollars."]], 0, 1],
    ["numbers split over tokens", [["10", ":30 and 1", ",", "000 and 4", "2"]], 0, 3],
  ])("counts %s", async (_, requests, marks, splits) => {
    const spans = await spoken(requests);
    expect(
      ["voice.tts.markdown_marks", "voice.tts.split_numbers", "voice.usage.characters"].map((key) => total(spans, key)),
    ).toEqual([marks, splits, requests.flat().join("").length]);
  });

  it("is recorded only when asked", async () => {
    const requests = [["Your PIN ", "is secret."]];
    expect(JSON.stringify(await spoken(requests))).not.toContain("PIN");
    expect(await spoken(requests, { content: true })).toMatchObject([{ "voice.tts.text": "Your PIN is secret." }]);
  });
});

it("records a call's scores", async () => {
  const { named } = await playTurn(async ({ call }) => {
    call.score("mos", 4.2);
    call.score("task_done", true);
    call.end();
  });
  expect(named("conversation")).toMatchObject([{ "voice.score.mos": 4.2, "voice.score.task_done": true }]);
});
