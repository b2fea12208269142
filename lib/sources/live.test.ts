import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { byEnd, CAPTURES, spansOf, turnsFrom } from "../../testing/fixtures";
import { DEFAULT_SETTINGS } from "../settings";
import { contentFilter } from "../spans/content";
import { turnSchema } from "../turns/turn";

describe.each(["kit", ...CAPTURES])("%s", (name) => {
  const spans = spansOf(name).map(contentFilter(DEFAULT_SETTINGS));
  const final = new Map(turnsFrom(spans).map((turn) => [turn.id, turn]));

  it.each([
    ["they end", byEnd(spans)],
    ["they were exported", spans],
  ])("never shows an answered turn as unanswered, or a wrong latency, fed span by span as %s", (_order, ordered) => {
    for (let count = 1; count <= ordered.length; count++) {
      for (const turn of turnsFrom(ordered.slice(0, count))) {
        const settled = final.get(turn.id);
        const label = `turn ${turn.index} after ${count} spans`;
        if (turn.answered === false) expect(settled?.answered, label).toBe(false);
        if (turn.latencyMs === null || !settled) continue;
        // Only Pipecat's turn span shows the time from the first synthesised byte to the output.
        const unseenMs = turn.source === "pipecat" ? settled.stagesMs.other : 0;
        expect(turn.latencyMs - settled.latencyMs, label).toBeLessThanOrEqual(20);
        expect(turn.latencyMs - settled.latencyMs, label).toBeGreaterThanOrEqual(-20 - unseenMs);
      }
    }
  });

  it("stays well-formed when spans are lost, re-parented, mistimed or given absurd numbers", () => {
    const damage = fc.tuple(
      fc.nat(spans.length - 1),
      fc.nat(4),
      fc.nat(spans.length - 1),
      fc.constantFrom(-1, 0, 1e-9, 203, 1.8e9, 1e300, -1e300),
    );
    const property = fc.property(fc.array(damage, { minLength: 1, maxLength: 12 }), (faults) => {
      const damaged = [...spans];
      for (const [target, kind, other, number] of faults) {
        const span = spans[target];
        const numbers = Object.entries(span.attributes).map(([key, value]) => [
          key,
          typeof value === "number" ? number : value,
        ]);
        damaged[target] = [
          spans[other],
          { ...span, parentId: spans[other].spanId },
          { ...span, startUs: spans[other].startUs },
          { ...span, endUs: spans[other].endUs },
          { ...span, attributes: Object.fromEntries(numbers) },
        ][kind];
      }
      const turns = turnsFrom(damaged);
      expect(new Set(turns.map((turn) => turn.id)).size).toBe(turns.length);
      for (const turn of turns) {
        turnSchema.parse(turn);
        const { latencyMs, answerMs, waitedMs, queueMs, longestSilenceMs } = turn;
        const shares = Object.values(turn.stagesMs);
        const figures = [
          latencyMs,
          answerMs,
          waitedMs,
          queueMs,
          longestSilenceMs,
          ...shares,
          ...Object.values(turn.ownMs),
        ];
        expect(figures.filter((ms) => ms !== null && !(Number.isSafeInteger(ms) && ms >= 0))).toEqual([]);
        expect(shares.reduce((a, b) => a + b, 0)).toBe(latencyMs ?? 0);
      }
    });
    fc.assert(property, { seed: 2, numRuns: Number(process.env.RUNS ?? 60) });
  });
});
