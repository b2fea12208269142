import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, it } from "vitest";
import { cleanUp, reportOf, scratchFile, scratchFolder, turnscope } from "../../testing/command";
import { fixture } from "../../testing/fixtures";
import { audioOf, slice, wavOf } from "../../testing/recordings";
import { within } from "../../testing/truth";

afterEach(cleanUp);

const TOOLS = fixture("pipecat/recorded-a-tools/audio.ogg");
const [caller, agent] = await audioOf("pipecat/recorded-b-stall", "audio.flac");

it("reports on a recording, and says which channel it took", async () => {
  const { stdout, stderr } = await turnscope("report", TOOLS);
  expect(stderr).toContain("taken to be on the right channel");
  expect(stdout).toMatch(/Latency P50 2,0\d\d ms, P95 3,8\d\d ms/);
  expect(stdout).toMatch(/Real answer after a filler P50 6,1\d\d ms/);
  expect(stdout).not.toContain("Other");
});

it("takes the channel and the start from flags", async () => {
  const file = scratchFile("swapped.bin", wavOf([agent, caller]));
  const { turns } = await reportOf(file, "--agent-channel", "left", "--started-at", "2026-03-01T10:00:00Z");
  expect(turns[1]).toMatchObject({ source: "recording", conversationId: "swapped", latencyMs: within(20, 2358) });
  expect(Date.parse(turns[1].at)).toEqual(within(20, Date.parse("2026-03-01T10:00:04.922Z")));
});

it("asks for the channel where it cannot tell", async () => {
  const file = scratchFile("excerpt.wav", wavOf([slice(caller, 2000, 6000), slice(agent, 2000, 6000)]));
  expect(await turnscope("report", file)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Give --agent-channel"),
  });
});

it("goes on past a folder's mono file, and names it", async () => {
  const folder = scratchFolder();
  copyFileSync(TOOLS, join(folder, "one.ogg"));
  writeFileSync(join(folder, "two.wav"), wavOf([caller, agent]));
  writeFileSync(join(folder, "mono.wav"), wavOf([caller]));
  const { stdout, stderr } = await turnscope("report", folder);
  expect(stdout).toContain("8 turns in 2 calls");
  expect(stderr).toMatch(/Skipped .*mono.wav: it is mono/);
});

it("does not read a clear file the way of the folder's others", async () => {
  const folder = scratchFolder();
  for (let call = 0; call < 10; call++)
    writeFileSync(join(folder, `${call}.wav`), wavOf(call > 0 ? [caller, agent] : [agent, caller]));
  const { stdout, stderr } = await turnscope("report", folder);
  expect([stdout, stderr]).toEqual([
    expect.stringContaining("in 9 calls"),
    expect.stringMatching(/Skipped .*0.wav: .* left channel/),
  ]);
});
