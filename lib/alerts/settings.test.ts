import { expect, it } from "vitest";
import { settingsSchema } from "../settings";
import { checkAlertNames } from "./settings";

const mistakesIn = (configuration) =>
  settingsSchema
    .superRefine(checkAlertNames)
    .safeParse({ channels: [{ name: "oncall", type: "webhook", url: "https://hooks.example/a" }], ...configuration })
    .error?.issues.map(({ path, message }) => `${path.join(".")}: ${message}`)[0];

const slo = { name: "latency", indicator: { type: "errors" }, objective: 0.99 };
const rule = (more) => ({ alerting: { rules: [{ name: "rule", ...more }] } });

it.each([
  [{ slos: [{ ...slo, channels: ["on-call"] }] }, 'slos.0.channels: there is no channel "on-call"; use oncall, or add'],
  [rule({ type: "quiet", channels: ["chat"] }), 'alerting.rules.0.channels: there is no channel "chat"'],
  [rule({ type: "engine_down", engine: "llm" }), 'alerting.rules.0.engine: there is no engine "llm"; add it under'],
  [{ slos: [slo], ...rule({ type: "quiet", name: "latency" }) }, "give each its own name"],
  [rule({ type: "threshold", indicator: { type: "errors" } }), "give either a percentile"],
  [rule({ type: "threshold", indicator: { type: "errors" }, percentile: 99 }), "errors is not a time"],
  [rule({ type: "threshold", indicator: { type: "errors" }, rate: 5 }), "such as 0.05 for 5%"],
  [{ alerting: { heartbeat: { url: "hc.example/secret" } } }, "use a whole http or https address"],
])("refuses %j", (configuration, message) => {
  expect(mistakesIn(configuration)).toContain(message);
});

it("takes names that exist", () => {
  expect(mistakesIn({ slos: [{ ...slo, channels: ["oncall"] }], ...rule({ type: "quiet" }) })).toBeUndefined();
});
