import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, expect, it } from "vitest";
import { encodeJson } from "../../lib/otlp/encode";
import {
  BIN,
  cleanEnvironment,
  cleanUp,
  reportOf,
  scratchFile,
  scratchFolder,
  serve,
  turnscope,
} from "../../testing/command";
import { exportFiles } from "../../testing/fixtures";
import { ORIGIN_MS, request, turn } from "../../testing/kit-spans";
import { startReceiver } from "../../testing/receiver";
import { parseSettings } from "../config/config";

afterAll(cleanUp);
const [KIT] = exportFiles("kit");

it("reports on turns that were only just sent, and sends the first scheduled report at once", async () => {
  const receiver = await startReceiver();
  const config = scratchFile(
    "turnscope.yaml",
    `channels: [{ name: team, type: webhook, url: "${receiver.url}/hook" }]
reports: [{ name: weekly, every: week, timeZone: Europe/London, channels: [team] }]`,
  );
  const server = await serve(scratchFolder(), "--config", config);
  const at = Date.now() - ORIGIN_MS - 60_000;
  await server.post(
    encodeJson(turn({ speech: [at - 500, at], audio: [at + 640, at + 900] }, request("llm", at, at + 640))),
  );
  const [json, markdown] = await Promise.all([
    reportOf("--url", server.url, "--last", "7d"),
    turnscope("report", "--url", server.url, "--filter", "service=other", "--markdown"),
  ]);
  expect(json.services).toMatchObject([{ service: "support", figures: { latencyP50: { value: 640, before: null } } }]);
  expect(Date.parse(json.to) - Date.parse(json.from)).toBe(7 * 86_400_000);
  expect(markdown.stdout).toMatch(/^### Turnscope report.*There were no calls in either period/s);
  await expect.poll(() => receiver.at("/hook")).toMatchObject([{ json: { event: "report", name: "weekly" } }]);
  expect(await server.stop()).toBe(0);
  receiver.close();
});

it("reads files whatever the environment says of a server, but not with --last", async () => {
  const env = cleanEnvironment({ TURNSCOPE_URL: "not an address", TURNSCOPE_TOKEN: "not a token" });
  const [{ stdout }, mixed] = await Promise.all([
    promisify(execFile)(process.execPath, [BIN, "report", KIT], { env }),
    turnscope("report", KIT, "--last", "7d"),
  ]);
  expect(stdout).toContain("Slowest turns");
  expect(mixed).toMatchObject({ status: 2, stderr: expect.stringContaining("either files or --url") });
});

it.each([
  ["channels: [pager]", /"pager" is of type pagerduty; use a slack or webhook channel/],
  ["channels: [night]", /"night" takes only pages/],
  ["channels: [tema]", /there is no channel "tema"/],
  ["channels: []", /at least one channel/],
  ["channels: [team], timeZone: Europe/Londn", /timeZone: use a zone such as Europe\/London/],
  ["channels: [team], hour: 24", /hour: use a whole hour from 0 to 23/],
  ["channels: [team], weekday: friday", /a daily report has no weekday/],
  ["channels: [team], filter: { servce: a }", /servce.*service/],
  ["channels: [team] }, { name: a, every: week, channels: [team]", /a name of its own/],
])("refuses a report with %s", (settings, message) => {
  const text = `channels:
  - { name: team, type: slack, url: "http://127.0.0.1/never-sent" }
  - { name: night, type: slack, url: "http://127.0.0.1/never-sent", severity: page }
  - { name: pager, type: pagerduty, routingKey: key }
reports: [{ name: a, every: day, ${settings} }]`;
  expect(() => parseSettings(text, "turnscope.yaml", {})).toThrow(message);
});
