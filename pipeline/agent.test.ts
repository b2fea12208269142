import { startTurnscope } from "@turnscope/kit";
import { afterAll, expect, it } from "vitest";
import { cleanUp, serve } from "../testing/command";
import { Agent } from "./agent";
import { Random } from "./random";
import { simulatedEngines } from "./simulated-engines";
import { sleep, VirtualClock } from "./time";

afterAll(cleanUp);

it("gives Turnscope the waits that a caller measures, and the outcomes of what the caller did", async () => {
  const server = await serve();
  const clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  const turnscope = startTurnscope({ url: server.url, clock });
  const conditions = { llmQueueMs: 8, llmPrefillMs: 135, llmFailureRate: 0 };
  const heard = [];
  let stoppedAt;
  const caller = { answerStarted: () => heard.push(Math.round(clock.now()) - Math.round(stoppedAt)), answerEnded() {} };
  const agent = new Agent(
    turnscope.conversation(),
    simulatedEngines(clock, new Random(1), () => conditions),
    clock,
    caller,
  );
  const say = async (speech, forMs, thenWaitMs) => {
    agent.soundStarted();
    await sleep(clock, forMs);
    agent.soundEnded(speech);
    stoppedAt = clock.now();
    await sleep(clock, thenWaitMs);
  };

  const call = async () => {
    await say("Do you deliver on Sundays?", 1200, 1400);
    await say("mhm", 200, 4000);
    await say("", 300, 2000);
    await say("I was wondering,", 800, 150);
    await say("Is there parking near the shop?", 1200, 1400);
    await say("Where has my order got to?", 1200, 8000);
    conditions.llmFailureRate = 1;
    await say("How long does a refund take?", 1200, 2500);
    agent.hungUp();
  };
  await Promise.all([call(), clock.runUntil(Infinity)]);
  await turnscope.shutdown();

  await expect
    .poll(() => server.allTurns())
    .toMatchObject([
      { latencyMs: heard[0], outcome: "clean", overlaps: [{ kind: "backchannel" }] },
      { latencyMs: heard[1], outcome: "clean", overlaps: [{ kind: "barge_in", detectMs: 240, stopMs: 280 }] },
      { latencyMs: heard[2], stagesMs: { tool: 0 }, answerMs: expect.toSatisfy((ms) => ms > heard[2] + 200) },
      { outcome: "unanswered", waitedMs: 2500, failed: true },
    ]);
});
