import { afterAll, beforeAll, expect, it } from "vitest";
import { cleanUp, serve } from "../../../testing/command";
import { ORIGIN_MS } from "../../../testing/kit-spans";
import { playScenario } from "../../../testing/simulation";

let server;
beforeAll(async () => {
  server = await serve();
});
afterAll(cleanUp);

const at = (seconds) => new Date(ORIGIN_MS + seconds * 1000).toISOString();
const brushed = (from, to) => `selectedFrom=${at(from)}&selectedTo=${at(to)}`;
const causes = ({ findings }) => findings.filter(({ isCause }) => isCause).map(({ name, value }) => `${name}=${value}`);

it("names a bad release, and folds its cache misses into it", async () => {
  const why = await (await playScenario(server, "bad-release", { minutes: 4 })).get("why-slow", "budget=cascade");
  expect(causes(why)).toEqual(["version=1.5.0"]);
  expect(why.findings[0]).toMatchObject({ value: "1.5.0", part: "llm", alike: [{ name: "cacheMiss", value: "true" }] });
});

it.each([
  ["far-region", "region", "ap-south", "transport"],
  ["slow-tool", "tool", "check_stock", "tool"],
])("puts the cause of %s first", async (scenario, name, value, part) => {
  const run = await playScenario(server, scenario);
  for (const question of ["", "budget=cascade", "selectedMinMs=850"]) {
    const why = await run.get("why-slow", question);
    expect(causes(why)).toEqual([`${name}=${value}`]);
    expect(why.findings[0]).toMatchObject({ name, value, part });
  }
});

it("blames an outage on the provider that failed, not on the one that stood in", async () => {
  const why = await (await playScenario(server, "provider-outage")).get("why-slow", brushed(60, 120));
  expect(causes(why)).toEqual(["fallbackFrom=simulated-vllm"]);
  expect(why.selected.stuckStage).toBe("llm");
});

it("names the stage and the queue when only load is to blame", async () => {
  const run = await playScenario(server, "gpu-saturation", { minutes: 1.5 });
  for (const question of [brushed(60, 90), "budget=cascade"])
    expect(await run.get("why-slow", question)).toMatchObject({ conclusion: "queue", part: "llm" });
});

it.each([1, 2, 3])("finds no cause in healthy traffic (seed %d)", async (seed) => {
  const run = await playScenario(server, "healthy", { seed });
  for (const question of ["", "budget=cascade", brushed(60, 120)]) {
    const why = await run.get("why-slow", question);
    expect([causes(why), why.conclusion === "queue", why.rest.turns > 0]).toEqual([[], false, true]);
  }
});
