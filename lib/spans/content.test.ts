import { expect, it } from "vitest";
import { CAPTURES, nth, spansOf, turnsFrom } from "../../testing/fixtures";
import { span } from "../../testing/kit-spans";
import { DEFAULT_SETTINGS, settingsSchema } from "../settings";
import { contentFilter } from "./content";

const remove = contentFilter(DEFAULT_SETTINGS);

const WITH_TEXT = CAPTURES.filter((name) => name !== "pipecat/realtime");

it.each(WITH_TEXT)("leaves no phrase of %s, and the same turns as if all were stored", (name) => {
  const phrases = (spans) => JSON.stringify(spans).match(/[a-z]+ [a-z]+/gi);
  expect(phrases(spansOf(name))).not.toBeNull();
  expect(phrases(spansOf(name).map(remove))).toBeNull();
  expect(turnsFrom(spansOf(name))).toEqual(
    turnsFrom(spansOf(name), settingsSchema.parse({ content: { store: true } })),
  );
});

it("keeps flags, and named strings and numbers, and only the length of the rest", () => {
  const attributes = {
    "gen_ai.usage.input_tokens": 7,
    "http.response.status_code": 200,
    ok: true,
    "gen_ai.request.model": "m",
    note: "hello",
    words: ["a", "b"],
    "gen_ai.request.embedding": [1, 2, 3, 4, 5],
    "gen_ai.tool.call.arguments.card": 4111,
  };
  const events = [
    { name: "caller said hello", timeUs: 1, attributes: { "exception.message": "hello", retried: true } },
  ];
  const resource = { "service.name": "s", "process.command_line": "--key=1" };
  const kept = remove(span("anything", 0, 1, { attributes, events, resource }));
  expect(kept.attributes).toEqual(Object.fromEntries(Object.entries(attributes).slice(0, 4)));
  expect(kept.removed).toEqual({
    note: 5,
    words: 2,
    "gen_ai.request.embedding": 5,
    "gen_ai.tool.call.arguments.card": 1,
  });
  expect(kept.events).toEqual([{ name: "event", timeUs: 1, attributes: { retried: true } }]);
  expect(kept.resource).toEqual({ "service.name": "s" });
});

it.each([
  ["app", "lookup jane.doe@example.com", "lookup #"],
  ["app", "GET /v1/accounts/4242-4242/calls/7", "GET /v1/accounts/#/calls/#"],
  ["app", "born 17MAR84, keys 5w6w7w8, ４１１１, ٠٥٠١٢", "born #, keys #, #, #"],
  ["voice", "voice.turn", "voice.turn"],
  ["pipecat.turn", "turn", "turn"],
  ["livekit-agents", "user_turn", "user_turn"],
])("leaves no personal number or address on a span of %s named %s", (scope, name, masked) => {
  const personal = {
    ...{ card: 4242424242424242, dob: 19900102, "geo.lat": 51.5074, keys: [4], "lk.sip.phone": 14155550106 },
    ...{ "voice.pin": 4242, "balance.+14155550106": "x", "paid.jane.doe@example.com": true, "dtmf.digit": 4 },
  };
  const events = ["dtmf:4242", "dtmf:4", "dtmf"].map((name) => ({ name, timeUs: 0, attributes: { digit: 4 } }));
  const kept = remove(span(name, 0, 1, { scope, attributes: personal, resource: personal, events }));
  expect([kept.name, ...kept.events.map((event) => event.name)]).toEqual([masked, "dtmf:#", "dtmf:#", "dtmf"]);
  expect(JSON.stringify([kept.attributes, kept.resource, kept.events, kept.removed])).not.toMatch(/[2-9]|jane|example/);
});

it("masks what is put into a label, and keeps no number under a name that only looks conventional", () => {
  const attributes = {
    ...{ "error.type": "bad card 4000 0000 0000 0707", "voice.turn.input": "dtmf 91", "voice.tag.jo@example.com": "x" },
    ...{ "gen_ai.request.card": 4242, "gen_ai.usage.card": 4242, "exception.type": "503", "voice.tag.offer2026": "a" },
  };
  const kept = remove(span("voice.turn", 0, 1, { scope: "for jo@example.com", attributes }));
  expect([kept.scope, kept.attributes]).toEqual([
    "for #",
    {
      ...{ "error.type": "bad card #", "voice.turn.input": "dtmf #", "voice.tag.#": "x" },
      ...{ "exception.type": "503", "voice.tag.offer2026": "a" },
    },
  ]);
});

it("keeps what the operator names", () => {
  const filter = contentFilter(
    settingsSchema.parse({ dimensions: { customer: "app.customer" }, content: { keep: ["note"] } }),
  );
  expect(filter(span("x", 0, 1, { attributes: { "app.customer": "acme", note: "n", other: "o" } })).attributes).toEqual(
    { "app.customer": "acme", note: "n" },
  );
});

it("keeps every number inside LiveKit's metrics strings", () => {
  const request = nth(spansOf("livekit/A"), "llm_request", 0);
  const numbers = Object.entries(JSON.parse(request.attributes["lk.llm_metrics"])).filter(
    ([, value]) => typeof value === "number",
  );
  expect(numbers.length).toBeGreaterThan(5);
  expect(remove(request).attributes).toMatchObject(
    Object.fromEntries(numbers.map(([name, value]) => [`lk.llm_metrics.${name}`, value])),
  );
});
