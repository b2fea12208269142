import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, expect, it } from "vitest";
import { encodeJson } from "../../lib/otlp/encode";
import { cleanUp, scratchFile, scratchFolder, serve, turnscope } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import { request, turn } from "../../testing/kit-spans";

afterAll(cleanUp);

const SERVICE = "a`b``|<b>@all\n# [x](y)\u001b[2J";

/** Calls of five turns, which take 100 ms of TTS after the LLM's `llmMs` and up to 19 more. With a first minute, one starts each minute. */
const spansOf = (version, llmMs, calls, firstMinute = null) =>
  Array.from({ length: calls * 5 }, (_, place) => {
    const startMs = firstMinute === null ? 0 : (firstMinute + Math.floor(place / 5)) * 60_000;
    const [at, readyMs] = [startMs + (place % 5) * 10_000, llmMs + (place % 20)];
    const spans = turn(
      { speech: [at - 1000, at], audio: [at + readyMs + 100, at + 3000] },
      request("llm", at, at + readyMs),
      request("tts", at + readyMs, at + readyMs + 100),
    );
    const traceId = `${version}${Math.floor(place / 5)}`.padStart(32, "a");
    return spans.map((span) => ({
      ...span,
      traceId,
      resource: { "service.name": SERVICE, "service.version": version },
    }));
  }).flat();

const [OLD, NEW] = [spansOf("1", 300, 210), spansOf("2", 400, 24)];
const before = scratchFile("before.json", encodeJson(OLD.slice(0, 24 * 15)));
const after = scratchFile("after.json", encodeJson(NEW));
const check = (...args) => turnscope("check", ...args);
const jsonOf = async (...args) => {
  const { status, stdout } = await check("--json", ...args);
  return { exit: status, ...JSON.parse(stdout) };
};

it("names the release that made part of a run slow", async () => {
  const run = scratchFile("run.json", encodeJson([...spansOf("1", 300, 40, 0), ...spansOf("2", 400, 20, 40)]));
  const { checks } = await jsonOf(run, "--p99", "450");
  expect(checks[0].cause).toMatchObject({ stage: "llm", values: [{ name: "version", value: "2" }] });
  expect((await check(run, "--p99", "450")).stdout.replace(/\s+/g, " ")).toContain("The likely cause is version=2.");
});

it("exits with 0 within its limits, 1 over them and 2 when it cannot tell", async () => {
  expect(await check(after, "--p99", "519", "--min-accuracy", "0.95")).toMatchObject({ status: 0 });
  const { status, stdout } = await check(after, "--p99", "500");
  expect(status).toBe(1);
  expect(stdout).toMatch(/P99 latency +519 ms +at most 500 ms +120 +FAIL +LLM/);
  expect(stdout).not.toContain("\u001b");
  expect(await check(fixture("pipecat/A"), "--p99", "9000")).toMatchObject({
    status: 2,
    stdout: expect.stringContaining("needs 100 measured turns"),
  });
});

it("takes a folder, a report or an earlier check for a baseline, as PowerShell saves them too", async () => {
  const report = (await turnscope("report", "--json", before)).stdout;
  const checked = (await check("--format", "json", before, "--p99", "800")).stdout;
  const baselines = [
    dirname(before),
    scratchFile("report.json.gz", gzipSync(report)),
    scratchFile("check.json", Buffer.from(`\uFEFF${checked.replaceAll("\n", "\r\n")}`, "utf16le")),
  ];
  for (const baseline of baselines) {
    const { exit, checks } = await jsonOf(after, "--baseline", baseline);
    expect([exit, checks.find(({ name }) => name === "p50")]).toMatchObject([
      1,
      { reference: 409, value: 509, cause: { stage: "llm" } },
    ]);
  }
  expect(await jsonOf(before, "--baseline", baselines[2])).toMatchObject({ exit: 0, status: "pass" });
});

it("keeps text from spans inside code spans in Markdown", async () => {
  const { stdout } = await check(after, "--baseline", before, "--format", "markdown");
  expect(stdout).toContain("| **P50 latency** | **509 ms** | **baseline 409 ms** | **120** | **FAIL** | **LLM** |");
  expect(stdout).toContain("of ``` a`b``|<b>@all\uFFFD# [x](y)\uFFFD[2J ```.");
});

it("checks a server's data over several pages, by range and dimension", async () => {
  const server = await serve(scratchFolder());
  await server.post(encodeJson([...OLD, ...NEW]));
  const ofServer = (...args) => jsonOf("--url", server.url, "--filter", "version=2", ...args);
  expect(await ofServer("--baseline-filter", "version=1")).toMatchObject({
    exit: 1,
    run: { userTurns: 120 },
    baseline: { userTurns: 1050 },
  });
  expect(
    await ofServer("--p99", "800", "--from", "2026-12-01T09:00:10Z", "--to", "2026-12-01T09:00:30Z"),
  ).toMatchObject({
    exit: 2,
    run: { userTurns: 48 },
  });
});

it.each([
  [[after], "Say what to check"],
  [[after, "--min-accuracy", "95"], "from 0 to 1"],
  [[after, "--p99", "800", "--url", "http://127.0.0.1:1"], "not both"],
  [[after, "--baseline", scratchFile("summary.json", '{"summary":{}}')], "summary.json: turns is missing"],
])("refuses bad usage %#", async (args, reason) => {
  expect(await check(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(reason) });
});
