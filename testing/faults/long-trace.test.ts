import { afterAll, expect, it } from "vitest";
import { encodeJson } from "../../lib/otlp/encode";
import { readRequest } from "../../lib/otlp/request";
import { cleanUp, reportOf, scratchFile, serve } from "../command";
import { repeated, spansOf } from "../fixtures";

afterAll(cleanUp);

it("gives the turns of a trace's earliest 50,000 spans, in whatever order they come, and cuts dimensions", async () => {
  const tags = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`voice.tag.t${at}`, "x".repeat(300)]));
  const tagged = spansOf("kit").map((span) => ({
    ...span,
    traceId: "1".repeat(32),
    attributes: { ...span.attributes, ...(span.name === "voice.turn" && tags) },
  }));
  const long = repeated("kit", Math.ceil(56_000 / tagged.length));
  const bodies = [encodeJson(tagged)];
  for (let from = 0; from < long.length; from += 7000) bodies.push(encodeJson(long.slice(from, from + 7000)));
  const report = await reportOf(scratchFile("calls.jsonl", bodies.join("\n")));
  const [ofTagged, ofLong] = [tagged, long].map(([{ traceId }]) =>
    report.turns.filter((turn) => turn.traceId === traceId),
  );
  // The fixture has 20 turns.
  expect(Math.abs(ofLong.length - (20 * 50_000) / (tagged.length - 1))).toBeLessThan(20);
  expect(Object.keys(ofTagged[0].dimensions)).toHaveLength(128);
  expect(ofTagged[0].dimensions["tag.t0"]).toBe(`${"x".repeat(255)}…`);

  for (const order of [bodies, [...bodies.toReversed(), bodies[3]]]) {
    const server = await serve();
    for (const body of order) {
      expect((await server.post(body)).status).toBe(200);
      await server.built();
    }
    const turns = await server.allTurns();
    expect(turns).toHaveLength(report.turns.length);
    turns.forEach((turn, position) => expect(turn).toEqual(report.turns[position]));
    const exported = await server.get(`conversation/export?conversationId=${ofLong[0].conversationId}`);
    const kept = readRequest(exported).spans.filter(({ traceId }) => traceId === long[0].traceId).length;
    expect(kept).toBeGreaterThan(49_900);
    expect(kept).toBeLessThanOrEqual(50_000);
    expect((await server.get("status")).problems).toMatchObject([{ example: expect.stringContaining("50,000 spans") }]);
    await server.stop();
  }
});
