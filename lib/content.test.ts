import { expect, it } from "vitest";
import { CAPTURES, nth, spansOf, turnsFrom } from "../testing/fixtures";
import { span } from "../testing/kit-spans";
import { contentFilter } from "./content";
import { DEFAULT_SETTINGS, settingsSchema } from "./settings";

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

it("keeps numbers, flags and named strings, and only the length of the rest", () => {
  const attributes = {
    tokens: 7,
    ok: true,
    "gen_ai.request.model": "m",
    note: "hello",
    words: ["a", "b"],
    embedding: [1, 2, 3, 4, 5],
    "gen_ai.tool.call.arguments.card": 4111,
  };
  const events = [{ name: "caller said hello", timeUs: 1, attributes: { "exception.message": "hello", attempt: 2 } }];
  const kept = remove(
    span("anything", 0, 1, {
      attributes,
      events,
      resource: { "service.name": "s", "process.command_line": "--key=1" },
    }),
  );
  expect(kept.attributes).toEqual({ tokens: 7, ok: true, "gen_ai.request.model": "m" });
  expect(kept.removed).toEqual({ note: 5, words: 2, embedding: 5, "gen_ai.tool.call.arguments.card": 1 });
  expect(kept.events).toEqual([{ name: "event", timeUs: 1, attributes: { attempt: 2 } }]);
  expect(kept.resource).toEqual({ "service.name": "s" });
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
