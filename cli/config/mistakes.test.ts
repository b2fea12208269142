import { expect, it } from "vitest";
import { parseSettings } from "./config";

const VARIABLES = { HOOK_URL: "https://example.com/a", INGEST_TOKEN: "0123", N: "20\n", SHARE: "0.99", OFF: "false" };
const parse = (text) => parseSettings(text, "t.yaml", VARIABLES);

const token = (value) =>
  `tokens:\n  - { name: a, role: viewer, token: b }\n  - name: c\n    role: admin\n    token: ${value}`;
const slo = (line) => `slos:\n  - name: a\n    indicator: { type: errors }\n    objective: 0.9\n    ${line}`;

it("gives a variable the type of its setting", () => {
  const settings = parse(`
dimensions: { queueMs: app.queue, cached: app.cached }
services:
  a: { sampleRate: "\${SHARE}", budget: { totalMs: "\${N}", stagesMs: { llm: "\${N}" } } }
channels:
  - { name: oncall, type: webhook, url: "\${HOOK_URL}" }
slos:
  - name: a
    indicator: { type: latency, thresholdMs: "\${N}" }
    objective: \${SHARE}
    filter: { version: "\${SHARE}", queueMs: "\${INGEST_TOKEN}", cached: "\${OFF}" }
alerting:
  outages: \${OFF}
  rules: [{ name: b, type: engine_queue, above: "\${N}" }]
tokens:
  - { name: agents, role: ingest, token: "\${INGEST_TOKEN}" }
`);
  expect(settings).toMatchObject({
    services: { a: { sampleRate: 0.99, budget: { totalMs: 20, stagesMs: { llm: 20 } } } },
    slos: [
      {
        indicator: { thresholdMs: 20 },
        objective: 0.99,
        filter: { version: "0.99", queueMs: "0123", cached: "false" },
      },
    ],
    alerting: { outages: false, rules: [{ above: 20 }] },
    tokens: [{ token: "0123" }],
  });
});

it("takes a heading with nothing under it as none", () => {
  expect(parse("tokens:\nslos:\nretention:\nalerting:\n  heartbeat:\n")).toEqual(parse(""));
});

it.each([
  [token("$HUSH"), 5, '"${NAME}"'],
  [token("${TOKEN:-hush}"), 5, "no default"],
  [token("${env:HUSH}"), 5, '"${NAME}"'],
  [token("!secret hush"), 5, "no !tags"],
  [token("*hush"), 5, "single quotes"],
  [token("|hush"), 5, "not valid YAML"],
  [token('"a\\Uhush1234"'), 5, "backslash"],
  [token(""), 5, "tokens.1.token"],
  ["tokens:\n  - { name: a, role: admin, token:hush }", 2, "a space after each colon"],
  ["tokens:\n  - { name: a, role: admin, token: a,hush }", 2, "a value with a comma"],
  ["tokens:\n  - { name: a, role: admin, token: ${N} }", 2, "put a variable in quotes"],
  ["tokens:\n  - { name: a, role: admin, token: a }\n  - { name: b, token: hush }", 3, "one of ingest, viewer, admin"],
  ["channels:\n  - { name: a, type: webhook, url: 'http://a', headers: { 'Key: hush': a } }", 2, "a header's name"],
  ["channels:\n  - { name: a, type: slack, url: 'http://a', secret: hush }", 2, "use name, severity, type, url"],
  ["engines:\n  - { name: a }\n  - { url: 'http://hush' }", 3, "engines.1.name: this is missing"],
  ["engines:\n  - { name: a, models: m }", 2, "use a list"],
  [slo("filter: { service: }"), 5, "slos.0.filter.service: use a value"],
  ["alerting:\n  rules:\n    - { name: a, type: quiet, four: 1m }", 3, "type, for, filter"],
  ["\nretention: { spans: 7 }", 2, "a number and a unit"],
  ["```yaml\nretention: {}\n```", 1, "remove the ```"],
  ["retention: {}\n---\ntokens: []", 2, "remove the ---"],
])("gives the line and the fix for %j, and no secret", (text, line, advice) => {
  expect(() => parse(text)).toThrow(new RegExp(`^t.yaml:${line}: `));
  expect(() => parse(text)).toThrow(advice);
  expect(() => parse(text)).not.toThrow(/hush/i);
});

it("reads no-break spaces as spaces, and a budget with no stages", () => {
  const text = "services:\u00a0\n\u00a0\u00a0'a\u00a0b':\n    budget:\u00a0{ totalMs: 1300 }";
  expect(parse(text).services).toEqual({ "a\u00a0b": { budget: { totalMs: 1300, stagesMs: {} } } });
});

it("reads past a zero-width space, and refuses curly quotes", () => {
  expect(Object.keys(parse("services:\n  support\u200b: { budget: cascade }").services)).toEqual(["support"]);
  expect(() => parse("services:\n  “support”: { budget: cascade }")).toThrow("t.yaml:2: use straight quotes");
});
