import { afterAll, expect, it } from "vitest";
import { cleanUp, scratchFolder, serve } from "../../testing/command";
import { agreement, prove, shareWithin } from "../../testing/proof";
import { playScenario } from "../../testing/simulation";
import { MODES, STRATEGIES } from "../protocol";

afterAll(cleanUp);

it("agrees with the waveform, and with what the callers did, in every mode and strategy", async () => {
  const record = scratchFolder();
  const run = await playScenario(await serve(), "healthy", { record, modes: MODES, strategies: STRATEGIES, calls: 9 });
  const proof = prove(record, run.turns);
  expect(proof.latencyErrorsMs.length).toBeGreaterThan(200);
  expect([shareWithin(proof.latencyErrorsMs, 6), shareWithin(proof.gapErrorsMs, 25)]).toEqual([1, 1]);
  expect(proof.missing).toBe(0);
  expect(agreement(proof.outcomes)).toBeGreaterThan(0.98);
  expect(agreement(proof.overlaps)).toBeGreaterThan(0.9);
  expect(proof.overlaps.map(([truth]) => truth)).toEqual(
    expect.arrayContaining(["barge_in", "false_barge_in", "backchannel"]),
  );
  expect(run.turns.flatMap((turn) => turn.warnings)).toEqual([]);

  const medianOf = async (mode) => (await run.get("summary", `tag.mode=${mode}`)).latencyMs.p50;
  expect(await medianOf("speech-to-speech")).toBeLessThan((await medianOf("streaming")) - 200);
  expect(await medianOf("sequential")).toBeGreaterThan((await medianOf("streaming")) + 200);

  // The proof must be able to fail.
  const late = run.turns.map((turn) => ({ ...turn, latencyMs: turn.latencyMs && turn.latencyMs + 30, overlaps: [] }));
  const wrong = prove(record, late);
  expect([shareWithin(wrong.latencyErrorsMs, 25), agreement(wrong.overlaps)]).toEqual([0, 0]);
});
