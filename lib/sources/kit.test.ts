import { expect, it } from "vitest";
import { request, span, turn } from "../../testing/kit-spans";
import { SpanTree } from "../spans/span-tree";
import { kit } from "./kit";

const read = (...parts) => kit.read(new SpanTree(turn({ audio: [500, 2000] }, ...parts)))[0];

it.each([
  ["a greeting's", { "voice.client.buffer_ms": 40 }, {}, 0],
  ["an unplayed answer's", { "voice.client.underruns": 0 }, {}, 0],
  ["a wait and nothing else", { "voice.client.wait_ms": 700 }, {}, 1],
  ["a negative wait", { "voice.client.wait_ms": -1, "voice.client.buffer_ms": 40 }, {}, 1],
  ["a wait that came as text", { "voice.client.buffer_ms": 40 }, { "voice.client.wait_ms": 3 }, 1],
])("takes no latency from a partial report, and warns only of a faulty one: %s", (_, attributes, removed, warnings) => {
  const timeline = read(span("voice.playback", 2000, 2000, { attributes, removed }));
  expect([timeline.client, timeline.warnings.length]).toEqual([null, warnings]);
});

it("adds no dimensions for requests that say nothing, or that were thrown away while the user spoke", () => {
  const discarded = request("llm", -800, -600, { "voice.cancelled": true, "faas.coldstart": true, "voice.route": "a" });
  expect(read(discarded, request("llm", 0, 200), request("tts", 200, 400)).dimensions).toEqual({});
});

it.each([
  ["a list", "120, 99,340.4", [120, 340]],
  ["none", "", []],
  ["no attribute, whatever the speech events show", undefined, null],
  ["a length that is no number", "120,long", null],
  ["a timestamp", "1796115600000", null],
  ["too many, of which the longest counts", `${"100,".repeat(40)}700`, [700, ...Array(31).fill(100)]],
])("reads the user's pauses: %s", (_, stated, want) => {
  const attributes = stated === undefined ? {} : { "voice.turn.pauses_ms": stated };
  const at = { "user.speech_start": [-1000, -300], "user.speech_end": [-700, 0] };
  expect(kit.read(new SpanTree(turn({ audio: [500, 2000], attributes, at })))[0].pausesMs).toEqual(want);
});
