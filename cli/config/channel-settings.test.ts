import { expect, it } from "vitest";
import { parseSettings } from "./config";

const parse = (...channels: string[]) =>
  parseSettings(`channels:\n${channels.map((one) => `  - { ${one} }\n`).join("")}`, "t.yaml", {
    HOOK_URL: "https://example.com/hush\n",
  }).channels;

it("takes a webhook with no secret, and an address that ends in a newline", () => {
  expect(parse('name: oncall, type: webhook, url: "${HOOK_URL}"')).toEqual([
    { name: "oncall", type: "webhook", url: "https://example.com/hush" },
  ]);
});

it.each([
  ["type: slack, url: hooks.slack.com/hush", "channels.0.url: use a whole address"],
  ['type: webhook, url: "http://me:hush%@example.com"', "channels.0.url: use a whole address"],
  ['type: webhook, url: "http://example.com", secret: whsec_hush!', "channels.0.secret: use whsec_"],
  ['type: webhook, url: "http://example.com", headers: { a: "hush\\nhush" }', "headers.a: use one line"],
  ["type: pagerduty, routingKey: hush hush", "channels.0.routingKey: use the 32-character"],
  ["type: pagerduty, routing_key: hush", "channels.0.routing_key: there is no such setting"],
  ["type: alertmanager, url: [hush]", "use a whole address"],
  ['type: alertmanager, url: "http://example.com", labels: { severity: hush }', "Turnscope sets alertname"],
  ["type: email, url: hush", "give each channel a type: webhook, slack, pagerduty, alertmanager"],
])("says what is wrong with %s, without repeating it", (channel, advice) => {
  expect(() => parse(`name: a, ${channel}`)).toThrow(advice);
  expect(() => parse(`name: a, ${channel}`)).not.toThrow("hush");
});

it("refuses two channels of one name", () => {
  const channel = "name: a, type: pagerduty, routingKey: k";
  expect(() => parse(channel, channel)).toThrow("t.yaml:3: channels.1.name: another channel has this name");
});
