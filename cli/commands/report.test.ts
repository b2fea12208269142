import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { afterEach, expect, it } from "vitest";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, reportOf, scratchFile, scratchFolder, turnscope } from "../../testing/command";
import { exportFiles, fixture, readJson } from "../../testing/fixtures";
import { span, turn } from "../../testing/kit-spans";

afterEach(cleanUp);

const KIT = fixture("kit/conversation.otlp.json");

it("prints the budget table, the worst stage and the slowest turns", async () => {
  const { status, stdout } = await turnscope("report", KIT);
  expect(status).toBe(0);
  expect(stdout).toContain("The worst stage is LLM");
  expect(stdout).toMatch(/^LLM +150 +16 +269 +37,904 +37,904 .*worst$/m);
  expect(stdout).toMatch(/^Whole turn +500 +16 +731 +38,426 +38,426/m);
  expect(stdout).toMatch(/Slowest turns\n.*\n38,426 ms +LLM 37,904 ms +Dead air .* 9 +call-c39b84b6/);
  expect(stdout).toMatch(/2,639 ms +No answer +Unanswered/);
  expect(stdout).toMatch(/^Transport +40 +1 +74 .* not reported$/m);
  expect(stdout).toContain("accuracy 72.2%");
});

it("prints the expected summary as JSON, from a gzipped file too", async () => {
  const { summary, turns } = await reportOf(scratchFile("call.gz", gzipSync(readFileSync(KIT))));
  expect(summary).toEqual(readJson(fixture("kit/expected.json")).summary);
  expect(turns).toHaveLength(20);
});

it("reads a folder, says what it skipped, and counts a span once however often it is given", async () => {
  const { stdout, stderr } = await turnscope("report", fixture("pipecat/A"), ...exportFiles("pipecat/A"));
  expect(stdout).toContain("10 turns in 1 call");
  expect(stdout).toContain("silence wait");
  expect(stdout).toContain("Not reported: Transport, Playout.");
  expect(stderr).toMatch(/Skipped .*truth.json/);
});

it("takes budgets from the configuration, or from a flag", async () => {
  const config = scratchFile("t.yaml", "services: { support: { budget: telephony } }");
  expect((await turnscope("report", KIT, "--config", config)).stdout).toContain("1,500 ms budget");
  expect((await turnscope("report", KIT, "--config", config, "--budget", "cascade")).stdout).toContain("800 ms budget");
});

it("keeps text from spans from controlling the terminal", async () => {
  const [parent] = turn({ audio: [300, 900], attributes: { "gen_ai.conversation.id": "a\u001b[2J\nb" } });
  const { stdout } = await turnscope(
    "report",
    scratchFile("t.json", encodeJson([{ ...parent, resource: { "service.name": "\u001b]0;x\u0007" } }])),
  );
  expect(stdout).toContain("a\ufffd[2J\ufffdb");
  expect(stdout).not.toContain("\u001b");
});

it.each([
  [
    "no voice spans",
    () => [scratchFile("web.json", encodeJson([span("GET /cart", 0, 5), span("GET /cart", 9, 12)]))],
    /No voice turns.*\n.*2 spans from support: "GET \/cart" \(2\)/,
  ],
  [
    "a broken file among good ones",
    () => [KIT, scratchFile("bad.json", '{\n"resourceSpans": [,]\n}')],
    /bad.json: broken JSON at line 2, column 19/,
  ],
  [
    "broken gzip",
    () => [scratchFile("cut.gz", gzipSync(readFileSync(KIT)).subarray(0, 300))],
    /cut.gz: broken gzip near byte 300/,
  ],
  ["another kind of file", () => [fixture("kit/expected.json")], /expected.json: found JSON with the keys "summary"/],
  ["a missing file", () => ["nope.json"], /nope.json: no such file/],
  ["an empty folder", () => [scratchFolder()], /no files/],
  ["no argument", () => [], /missing required argument/],
  ["an unknown preset", () => [KIT, "--budget", "fast"], /telephony/],
])("exits with 2 and says why, given %s", async (_name, args, message) => {
  expect(await turnscope("report", ...args())).toEqual({
    status: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
