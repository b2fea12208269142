import { expect, it } from "vitest";
import { budgetOf } from "../../lib/settings";
import { parseSettings } from "./config";

const parse = (text, variables = {}) => parseSettings(text, "t.yaml", variables);

it("reads budgets per service, and defaults for the rest", () => {
  const settings = parse(
    "services:\r\n  a: { budget: telephony }\r\n  b:\r\n    budget: { totalMs: 900, stagesMs: { llm: 400 } }\r\nthresholds:\r\n  # deadAirMs: 1\r\n",
  );
  expect(["a", "b", "c", "constructor"].map((service) => budgetOf(settings, service).totalMs)).toEqual([
    1500, 900, 500, 500,
  ]);
  expect(settings.thresholds.deadAirMs).toBe(2000);
  expect(parse("thresholds:\r  deadAirMs: 900\r").thresholds.deadAirMs).toBe(900);
  expect(parse("# nothing yet\n")).toEqual(parse("{}"));
});

it("fills in variables as values, never as structure", () => {
  const settings = parse("dimensions:\n  customer: app.${KEY}\nthresholds:\n  deadAirMs: '${MS}'\n", {
    KEY: "x\ncontent: { store: true }",
    MS: "900",
  });
  expect(settings).toMatchObject({
    dimensions: { customer: "app.x\ncontent: { store: true }" },
    thresholds: { deadAirMs: 900 },
    content: { store: false },
  });
});

it.each([
  [
    "a misspelt key",
    "services:\n  a:\n    budgt: cascade\n",
    "t.yaml:3: services.a.budgt: there is no such setting; use budget, sampleRate, recordingUrl, vadSilenceMs",
  ],
  ["an unknown preset", "services:\n  a:\n\n    budget: phone\n", /t.yaml:4: .*telephony/],
  [
    "stages over their total",
    "services:\n  a:\n    budget: { totalMs: 100, stagesMs: { llm: 400 } }\n",
    /t.yaml:3: .*more than totalMs/,
  ],
  [
    "seconds for milliseconds",
    "services:\n  a: { vadSilenceMs: 0.2 }\n",
    /t.yaml:2: services.a.vadSilenceMs: .*whole number of milliseconds/,
  ],
  ["a dimension that could not be filtered by", "dimensions:\n  limit: app.limit\n", /t.yaml:2: .*other than/],
  ["a missing variable", "\ndimensions: { a: '${NOPE}' }\n", "t.yaml:2: set the environment variable NOPE"],
  ["a tab", "services:\n\ta: {}\n", /t.yaml:2: Tabs/],
  ["a repeated key", "services: {}\nservices: {}\n", /t.yaml:2: .*unique/],
  ["a list", "- a\n", /t.yaml:1: the file: .*object/],
])("names the line of %s", (_name, text, message) => {
  expect(() => parse(text)).toThrow(message);
});
