import { describe, expect, it } from "vitest";
import { CAPTURES, spansOf, turnsFrom } from "../../testing/fixtures";
import { ORIGIN_MS, request, span, turn } from "../../testing/kit-spans";
import { PRESETS } from "../budget/budget";
import { encodeJson } from "../otlp/encode";
import { decodeJson } from "../otlp/request";
import { summarise } from "../overview/summary";
import { DEFAULT_SETTINGS } from "../settings";
import { contentFilter } from "../spans/content";
import { waterfallOf } from "../turns/waterfall";
import { callsIn } from "./calls";
import { recordingsOf } from "./recording";
import { spansByTurn } from "./span-owners";
import { storyOf } from "./story";
import { transcriptOf } from "./transcript";
import { describeSpans } from "./turn-spans";

const STORING = { ...DEFAULT_SETTINGS, content: { store: true, keep: [] } };

const detailsOf = (spans, settings = DEFAULT_SETTINGS) =>
  callsIn(spans.map(contentFilter(settings)), settings).flatMap((call) => {
    const owned = spansByTurn(call);
    return call.turns.map((derived) => ({
      turn: derived.turn,
      waterfall: waterfallOf(derived, settings.thresholds),
      spans: describeSpans(owned.get(derived.turn.id), Date.parse(derived.turn.at), derived.turn.dimensions.service),
      transcript: transcriptOf(owned.get(derived.turn.id)),
      budget: PRESETS.default,
    }));
  });

describe.each(CAPTURES)("%s", (name) => {
  const spans = spansOf(name);

  it("gives the same turns once stored without its content, exported and imported", () => {
    const exported = encodeJson(spans.map(contentFilter(DEFAULT_SETTINGS)));
    expect(turnsFrom(decodeJson(exported).spans)).toEqual(turnsFrom(spans));
  });

  it("finds the span of every request, and gives it to one turn", () => {
    const details = detailsOf(spans);
    for (const { turn, waterfall, spans } of details) {
      const spanless = waterfall.requests.filter((_, place) => !spans.some(({ request }) => request === place));
      // Pipecat has no span for a tool, and neither framework for speech that its recogniser lost.
      const hasNone = ({ stage, abandoned }) =>
        stage === "asr" ? abandoned && !turn.answered : turn.source === "pipecat" && stage === "tool";
      expect(spanless.filter((request) => !hasNone(request))).toEqual([]);
    }
    const isRequest = ({ name }) => /^(llm|tts)(_node|_request)?$/.test(name);
    const shown = details.flatMap(({ spans }) => spans.filter(isRequest).map(({ spanId }) => spanId));
    expect(new Set(shown).size).toBe(shown.length);
  });
});

it.each([
  ["pipecat/A", "Hello, this is the bike shop.", "Are you open on Sunday?"],
  ["livekit/python-1.7-call", "Bike shop here. How can I help?", "When do you open?"],
])("reads what was said in %s, where it was stored", (name, greeting, question) => {
  const [first, second] = detailsOf(spansOf(name), STORING).map(({ transcript }) => transcript);
  expect(first).toEqual({ user: null, agent: greeting, wasRemoved: false });
  expect(second).toMatchObject({ user: question, agent: expect.not.stringContaining(greeting) });
  expect(detailsOf(spansOf(name))[1].transcript).toEqual({ user: null, agent: null, wasRemoved: true });
});

it("joins the kit's sentences, and places a stray span by its time", () => {
  const say = (from, text) => request("tts", from, from + 50, { "voice.tts.text": text });
  const [first, second] = detailsOf(
    [
      ...turn({ audio: [300, 900] }, say(200, "Yes. "), say(400, "At nine.")),
      ...turn({ speech: [2000, 3000], audio: [3300, 4000] }),
      span("SELECT orders", 3100, 3200),
    ],
    STORING,
  );
  expect(first.transcript.agent).toBe("Yes. At nine.");
  expect(first.spans.map(({ name }) => name)).toEqual(["voice.turn", "voice.tts", "voice.tts"]);
  expect(second.spans).toMatchObject([{ name: "voice.turn" }, { name: "SELECT orders", from: 100, isNearby: true }]);
});

it("starts each trace's own recording with that trace", () => {
  const settings = { ...DEFAULT_SETTINGS, services: { support: { recordingUrl: "http://a/{traceId}" } } };
  const later = turn({ speech: [5000, 6000], audio: [6300, 7000] }).map((part) => ({
    ...part,
    traceId: "b".repeat(32),
  }));
  const recordings = recordingsOf(callsIn([...later, ...turn({ audio: [300, 900] })], settings), settings);
  expect([...recordings.values()].map(({ startedAt }) => Date.parse(startedAt) - ORIGIN_MS)).toEqual([-1000, 5000]);
});

describe("why a turn was slow", () => {
  const story = (shape, ...requests) => storyOf(detailsOf(turn(shape, ...requests))[0]);
  const SLOW = { audio: [1000, 2000] };
  const tts = (attributes = {}) => request("tts", 900, 1000, attributes);
  const LLM = "The answer took 1,000 ms, over the 500 ms budget: LLM took 900 ms of that, against 150 ms allowed";
  const tokens = (cached) => ({ "gen_ai.usage.input_tokens": 1200, "gen_ai.usage.cache_read.input_tokens": cached });

  it.each([
    [{ "voice.queue_ms": 600 }, "; it queued for 600 ms."],
    [{ "voice.queue_ms": 10, ...tokens(1100) }, "."],
    [tokens(16), "; it missed the prompt cache (16 of 1,200 tokens cached)."],
    [{ "faas.coldstart": true, "voice.connection.new": true }, "; it had a cold start and opened a new connection."],
  ])("names what %j explains", (attributes, ending) => {
    expect(story(SLOW, request("llm", 0, 900, attributes), tts())).toBe(LLM + ending);
  });

  it("does not blame one stage for another's cold start", () => {
    expect(story(SLOW, request("llm", 0, 900), tts({ "faas.coldstart": true }))).toBe(`${LLM}.`);
  });

  it("names a fallback, a tool and a failure", () => {
    const failed = span("voice.llm", 0, 600, { failed: true, attributes: { "error.type": "timeout" } });
    const spare = request("llm", 600, 900, { "voice.fallback.from": "big", "gen_ai.request.model": "small" });
    expect(story(SLOW, failed, spare, tts())).toBe(
      `${LLM}; it had a request fail after 600 ms and fell back to small.`,
    );
    expect(story(SLOW, request("tool", 0, 900, { "gen_ai.tool.name": "find" }), tts())).toMatch(/Tool.*it ran find\.$/);
    expect(story({ end: 5000 }, failed)).toBe("No answer: LLM failed (timeout), and the user waited 5,000 ms.");
  });

  it("explains a silence inside the answer", () => {
    const stalled = { audio: [300, 3000], at: { "agent.audio_paused": 1000, "agent.audio_resumed": 1800 } };
    expect(story({ ...stalled, attributes: { "voice.tts.starved_ms": 700 } })).toMatch(
      /within .* Then the agent fell silent for 800 ms: TTS waited on the LLM's text for 700 ms\.$/,
    );
    expect(story(stalled, request("tool", 700, 1700))).toMatch(/800 ms, while Tool took 1,000 ms\.$/);
    expect(story(stalled, request("tool", 2000, 2900))).toMatch(/silent for 800 ms\.$/);
  });

  it("says what is usual only on enough turns", () => {
    const [slow] = detailsOf(turn(SLOW, request("llm", 0, 900), tts()));
    const [quick] = turnsFrom(turn({ audio: [200, 900] }, request("llm", 0, 140)));
    expect(storyOf(slow, summarise(Array(20).fill(quick)))).toBe(`${LLM} and 140 ms usually.`);
    expect(storyOf({ ...slow, budget: null })).toMatch(/^The answer took [\d,]+ ms: LLM took [\d,]+ ms of that\.$/);
    expect(storyOf(slow, summarise(Array(19).fill(quick)))).toBe(`${LLM}.`);
  });
});
