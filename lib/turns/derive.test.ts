import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fixture, readJson, spansOf, turnsFrom } from "../../testing/fixtures";
import { request, span, turn } from "../../testing/kit-spans";
import { summarise } from "../overview/summary";
import { settingsSchema } from "../settings";

const first = (...spans) => turnsFrom(spans.flat())[0];

describe("the sample conversation", () => {
  const expected = readJson(fixture("kit/expected.json"));
  const turns = turnsFrom(spansOf("kit"));

  it.each(expected.turns.map(({ shape, warns = false, ...fields }) => [shape, warns, fields]))(
    "%s",
    (_shape, warns, fields) => {
      expect(turns[fields.index]).toMatchObject(fields);
      expect(turns[fields.index].warnings.length > 0).toBe(warns);
    },
  );

  it("has the expected summary", () => {
    expect(summarise(turns)).toEqual(expected.summary);
  });
});

describe("stage shares", () => {
  it.each([
    {
      name: "streaming",
      commit: 300,
      audio: 625,
      requests: [
        ["asr", -900, 120],
        ["llm", 310, 460],
        ["tts", 500, 620],
      ],
      want: [180, 120, 150, null, 40, 120, 15],
    },
    {
      name: "a speculative LLM",
      commit: 300,
      audio: 420,
      requests: [
        ["asr", -900, 120],
        ["llm", 130, 280],
        ["tts", 300, 420],
      ],
      want: [180, 120, 0, null, 0, 120, 0],
    },
    {
      name: "a slow recogniser is not endpointing",
      commit: 901,
      audio: 1171,
      requests: [
        ["asr", -900, 900],
        ["llm", 901, 1051],
        ["tts", 1051, 1171],
      ],
      want: [1, 900, 150, null, 0, 120, 0],
    },
    {
      name: "a tool call",
      commit: 200,
      audio: 1680,
      requests: [
        ["asr", 200, 300],
        ["llm", 300, 500],
        ["tool", 500, 1400],
        ["llm", 1400, 1550],
        ["tts", 1560, 1680],
      ],
      want: [200, 100, 350, 900, 10, 120, 0],
    },
  ])("$name", ({ commit, audio, requests, want }) => {
    const { stagesMs, latencyMs } = first(
      turn({ commit, audio: [audio, 3000] }, ...requests.map((args) => request(...args))),
    );
    expect(latencyMs).toBe(audio);
    expect(["endpointing", "asr", "llm", "tool", "chunking", "tts", "other"].map((stage) => stagesMs[stage])).toEqual(
      want,
    );
  });

  it("agree with giving out each millisecond by hand, for any timing", () => {
    const moment = fc.integer({ min: -50, max: 400 });
    const requests = fc.array(fc.tuple(fc.constantFrom("asr", "llm", "tool", "tts"), moment, fc.nat(200)), {
      maxLength: 7,
    });
    const property = fc.property(requests, moment, fc.nat(400), (drawn, commit, audio) => {
      const waits = drawn.map(([stage, from, length]) => ({ stage, from, to: from + length }));
      const firstTts = Math.min(...waits.filter(({ stage }) => stage === "tts").map(({ from }) => from));
      const lastToken = Math.max(
        ...waits.filter(({ stage, to }) => stage === "llm" && to <= firstTts).map(({ to }) => to),
      );
      const counted = [
        ...waits.filter(
          ({ stage, to }) => to <= audio + 20 && (stage === "asr" || stage === "tts" || to <= firstTts + 20),
        ),
        { stage: "endpointing", from: 0, to: commit },
        ...(Number.isFinite(lastToken + firstTts) ? [{ stage: "chunking", from: lastToken, to: firstTts }] : []),
      ];
      const want = {};
      for (let ms = 0; ms < audio; ms++) {
        const isWaiting = (name) => counted.some(({ stage, from, to }) => stage === name && from <= ms && ms < to);
        const stage = ["asr", "endpointing", "llm", "tool", "chunking", "tts"].find(isWaiting) ?? "other";
        want[stage] = (want[stage] ?? 0) + 1;
      }
      const { stagesMs } = first(
        turn({ commit, audio: [audio, 900] }, ...waits.map(({ stage, from, to }) => request(stage, from, to))),
      );
      expect(Object.fromEntries(Object.entries(stagesMs).filter(([, ms]) => ms))).toEqual(want);
    });
    fc.assert(property, { seed: 1, numRuns: 1000 });
  });

  it("round each moment first, so that they add up exactly", () => {
    const { latencyMs, stagesMs } = first(
      turn({ speech: [-900, 0.6], commit: 100.4, audio: [300.4, 900] }, request("llm", 100.4, 200.6)),
    );
    expect([latencyMs, stagesMs.endpointing, stagesMs.llm, stagesMs.other]).toEqual([299, 99, 101, 99]);
  });

  it("keep an abandoned request's share, but take the own duration and the model from the one that answered", () => {
    const failed = span("voice.llm", 0, 500, { failed: true, attributes: { "gen_ai.request.model": "first" } });
    expect(
      first(turn({ audio: [700, 900] }, failed, request("llm", 500, 700, { "gen_ai.request.model": "fallback" }))),
    ).toMatchObject({
      stagesMs: { llm: 700 },
      ownMs: { llm: 200 },
      abandonedRequests: 1,
      abandonedStage: "llm",
      failed: true,
      dimensions: { llmModel: "fallback" },
    });
  });

  it("use the span's end when there is no output_ready", () => {
    expect(first(turn({ audio: [400, 900] }, span("voice.llm", 0, 350))).ownMs.llm).toBe(350);
  });
});

describe("queue time", () => {
  it("comes from the engine's own span, by duration alone and without taking its service", () => {
    const llm = request("llm", 0, 300);
    const engine = span("llm_request", -90_000, -89_000, {
      parentId: llm.spanId,
      scope: "vllm",
      resource: { "service.name": "vllm" },
      attributes: { "gen_ai.latency.time_in_queue": 0.125 },
    });
    expect(first(turn({ audio: [300, 900] }, llm), engine)).toMatchObject({
      queueMs: 125,
      latencyMs: 300,
      dimensions: { service: "support" },
    });
  });

  it("leaves out a request that did not hold up the first audio", () => {
    const requests = [
      request("llm", 0, 200, { "voice.queue_ms": 30 }),
      request("tts", 200, 300, { "voice.queue_ms": 5 }),
      request("tts", 400, 600, { "voice.queue_ms": 70 }),
    ];
    expect(first(turn({ audio: [300, 900] }, ...requests)).queueMs).toBe(35);
  });
});

describe("a filler", () => {
  const requests = [
    request("llm", 0, 200),
    request("tts", 200, 300),
    request("tool", 210, 3000),
    request("llm", 3000, 3200),
    request("tts", 3200, 3300),
  ];

  it("hides neither the slow answer nor the silence before it", () => {
    const spans = turn(
      { audio: [300, 5000], at: { "agent.audio_paused": 1000, "agent.audio_resumed": 3310 } },
      ...requests,
    );
    expect(first(spans)).toMatchObject({
      latencyMs: 300,
      answerMs: 3310,
      longestSilenceMs: 2310,
      outcome: "dead_air",
      stagesMs: { tool: 0 },
    });
  });

  it("that nothing follows has no time to the answer", () => {
    expect(first(turn({ audio: [300, 1000] }, ...requests.slice(0, 3))).answerMs).toBeNull();
  });
});

describe("outcomes", () => {
  it.each([
    { name: "2,000 ms is not yet dead air", audio: [2000, 3000], next: 9000, want: "clean" },
    { name: "2,001 ms is", audio: [2001, 3000], next: 9000, want: "dead_air" },
    { name: "going on at 1,000 ms is a cut-off", audio: [300, 3000], next: 1000, want: "cut_off" },
    { name: "going on at 1,001 ms is not", audio: [300, 3000], next: 1001, want: "clean" },
    { name: "a quick reply to a short answer is no cut-off", audio: [200, 700], next: 900, want: "clean" },
    { name: "starting within 300 ms of the audio collides", audio: [2500, 4000], next: 2799, want: "collision" },
    { name: "starting after that is judged by the wait", audio: [2500, 4000], next: 2800, want: "dead_air" },
    { name: "waiting 2,000 ms for nothing is not judged", audio: undefined, next: 2000, want: null },
    { name: "waiting 2,001 ms is unanswered", audio: undefined, next: 2001, want: "unanswered" },
  ])("$name", ({ audio, next, want }) => {
    expect(first(turn({ audio }), turn({ speech: [next, next + 900] })).outcome).toBe(want);
  });

  it("count a wait until the turn closes, when the user never speaks again", () => {
    expect(first(turn({ end: 30_000 }))).toMatchObject({ outcome: "unanswered", waitedMs: 30_000 });
  });

  it("follow the configured thresholds", () => {
    const settings = settingsSchema.parse({ thresholds: { deadAirMs: 1200 } });
    expect(turnsFrom(turn({ audio: [1300, 2000] }), settings)[0].outcome).toBe("dead_air");
  });
});

describe("overlaps", () => {
  it.each([
    { name: "599 ms is a backchannel", sound: [1000, 1599], want: ["backchannel"] },
    { name: "600 ms is missed", sound: [1000, 1600], want: ["missed"] },
    { name: "starting just before the answer ends is none", sound: [4500, 6000], want: [] },
    { name: "a short sound that ends before the answer does still counts", sound: [4500, 4800], want: ["backchannel"] },
    { name: "a stop with no word count is a barge-in", sound: [1000, 2000], stopped: 1300, want: ["barge_in"] },
    {
      name: "a stop that resumes is false, and its pause is the user's",
      sound: [1000, 2000],
      stopped: 1300,
      resumed: 4000,
      want: ["false_barge_in"],
    },
  ])("$name", ({ sound, stopped, resumed, want }) => {
    const overlap = span("voice.overlap", ...sound, { at: stopped ? { audio_stopped: stopped } : {} });
    const found = first(
      turn(
        { audio: [300, 5000], at: resumed ? { "agent.audio_paused": stopped, "agent.audio_resumed": resumed } : {} },
        overlap,
      ),
    );
    expect(found.overlaps.map(({ kind }) => kind)).toEqual(want);
    expect(found).toMatchObject({ outcome: "clean", longestSilenceMs: 0 });
  });
});

describe("unusual traces", () => {
  it("show a turn from its transcript before the turn span arrives, under the id that it keeps", () => {
    const [parent, ...children] = turn({ audio: [300, 900] }, request("asr", -500, 80));
    expect(first(children)).toMatchObject({
      id: first(parent, children).id,
      answered: null,
      outcome: null,
      latencyMs: null,
    });
  });

  it("make no turn of a noise", () => {
    expect(turnsFrom(turn({ attributes: { "voice.turn.noise": true } }, request("asr", -500, 80)))).toEqual([]);
  });

  it("make no turn of speech that was never committed, unless the recogniser failed", () => {
    const uncommitted = (...children) => turn({ at: { "turn.committed": [] }, end: 5000 }, ...children);
    expect(turnsFrom(uncommitted(request("asr", -500, 80)))).toEqual([]);
    expect(first(uncommitted(span("voice.asr", -500, 900, { failed: true })))).toMatchObject({
      outcome: "unanswered",
      abandonedStage: "asr",
    });
  });

  it("leave out an answer that was thrown away while the user was still speaking", () => {
    const thrownAway = [
      request("llm", -900, -700, { "voice.cancelled": true }),
      span("voice.tts", -650, -600, { attributes: { "voice.cancelled": true } }),
    ];
    const found = first(
      turn({ commit: 300, audio: [1420, 3000] }, ...thrownAway, request("llm", 310, 1260), request("tts", 1300, 1420)),
    );
    expect(found).toMatchObject({ stagesMs: { llm: 950, chunking: 40, tts: 120 }, ownMs: { llm: 950 } });
  });

  it("take a tool after the whole answer for no sign of a filler", () => {
    expect(first(turn({ audio: [625, 4000] }, request("tts", 500, 620), request("tool", 4000, 4100))).answerMs).toBe(
      625,
    );
  });

  it("keep two calls in one trace apart", () => {
    const call = (id, speech, audio) => turn({ speech, audio, attributes: { "gen_ai.conversation.id": id } });
    const turns = turnsFrom([...call("a", [-1000, 0], [300, 3000]), ...call("b", [400, 1400], [1700, 3000])]);
    expect(turns.map(({ conversationId, outcome }) => [conversationId, outcome])).toEqual([
      ["a", "clean"],
      ["b", "clean"],
    ]);
  });

  it("give every turn the operator's dimensions and the call's tags, even from the last span", () => {
    const call = span("voice.conversation", -2000, 9000, {
      attributes: { "app.customer": "acme", "voice.tag.plan": "pro", "voice.tag.flow": "any" },
    });
    const settings = settingsSchema.parse({ dimensions: { customer: "app.customer" } });
    const [found] = turnsFrom([...turn({ attributes: { "voice.tag.flow": "refund" } }), call], settings);
    expect(found.dimensions).toEqual({ service: "support", customer: "acme", "tag.plan": "pro", "tag.flow": "refund" });
  });

  it("give no figure from an event in the wrong unit, or a span that ends before it starts", () => {
    const [parent, llm] = turn({ audio: [300, 900] }, span("voice.llm", 100, 99));
    expect(first(parent, llm)).toMatchObject({
      latencyMs: 300,
      stagesMs: { llm: null },
      warnings: [expect.stringContaining("ends before it starts")],
    });
    parent.events.find(({ name }) => name === "user.speech_end").timeUs /= 1000;
    expect(first(parent)).toMatchObject({
      latencyMs: null,
      warnings: expect.arrayContaining([expect.stringContaining("unit")]),
    });
  });

  it("do not call a turn unanswered when the sender dropped events", () => {
    const [parent] = turn({ end: 9000 });
    expect(first({ ...parent, droppedBySender: 2 })).toMatchObject({
      answered: null,
      outcome: null,
      warnings: [expect.stringContaining("COUNT_LIMIT")],
    });
  });

  it("pick the same one of two different spans with one id, whichever came first", () => {
    const [parent] = turn({ audio: [300, 900] });
    const twin = { ...turn({ audio: [450, 900] })[0], spanId: parent.spanId };
    expect(turnsFrom([parent, twin])).toEqual(turnsFrom([twin, parent]));
  });

  it("survive parents that form a loop", () => {
    const [parent, llm] = turn({ audio: [300, 900] }, request("llm", 0, 200));
    expect(first({ ...parent, parentId: llm.spanId }, llm).ownMs.llm).toBe(200);
  });
});
