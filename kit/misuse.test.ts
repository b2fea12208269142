import { execFile } from "node:child_process";
import { promisify } from "node:util";
import fc from "fast-check";
import { afterAll, beforeAll, expect, it } from "vitest";
import { VirtualClock } from "../pipeline/time";
import { cleanEnvironment, cleanUp, serve } from "../testing/command";
import { ROOT } from "../testing/fixtures";
import { startTurnscope } from "./index";

let server;
beforeAll(async () => void (server = await serve()));
afterAll(cleanUp);

const NOW = Date.parse("2026-12-01T09:00:00Z");
const KEYS =
  "at words strategy signal model coldStart audioMs isOutput outputTokens waitMs bufferMs turn id tags usage choices type name".split(
    " ",
  );
const odd = fc.oneof(
  fc.anything({ maxDepth: 1, withBigInt: true, withDate: true, withNullPrototype: true, withTypedArray: true }),
  fc.constantFrom(
    undefined,
    null,
    NaN,
    -1,
    0,
    1e300,
    NOW,
    NOW + 500,
    Symbol("odd"),
    AbortSignal.abort(),
    new Error("odd"),
  ),
  fc.constantFrom(
    () => 20,
    () => JSON.parse("{"),
  ),
);
const argument = fc.oneof(odd, fc.dictionary(fc.constantFrom(...KEYS), odd, { maxKeys: 4 }));
const step = fc.record({
  target: fc.nat(),
  method: fc.nat(),
  args: fc.array(argument, { maxLength: 2 }),
  waitMs: fc.constantFrom(0, 0, 0, 40, 31_000),
});
const methodsOf = (target) =>
  Object.getOwnPropertyNames(Object.getPrototypeOf(target)).filter((name) => name !== "constructor");
const MAKERS = ["userTurn", "agentTurn", "asr", "llm", "tts", "tool", "overlap"];

it("takes any calls in any order, passes everything through, and sends spans that the server accepts", async () => {
  const clock = new VirtualClock(NOW);
  const faults = [];
  const done = () => Promise.resolve();
  const onEnd = ({ attributes, startTime, endTime, events }) => {
    const numbers = [Object.values(attributes), startTime, endTime, events.map(({ time }) => time)].flat(2);
    faults.push(...numbers.filter((value) => typeof value === "number" && !Number.isFinite(value)));
  };
  const turnscope = startTurnscope({
    url: server.url,
    clock,
    spanProcessors: [{ onStart() {}, onEnd, forceFlush: done, shutdown: done }],
  });
  const called = new Set();

  const property = fc.asyncProperty(
    argument,
    fc.array(step, { minLength: 20, maxLength: 60 }),
    async (options, steps) => {
      const call = turnscope.conversation(options);
      const turn = call.userTurn();
      const targets = [call, turn, turn.llm(), turn.tts(), turn.overlap()];
      for (const { target: position, method, args, waitMs } of steps) {
        const target = targets[position % targets.length];
        const name = methodsOf(target)[method % methodsOf(target).length];
        called.add(name);
        if (name === "run") expect(await target.run(() => args[0])).toBe(args[0]);
        else if (name === "stream" || name === "webStream") {
          const chunks = [];
          for await (const chunk of target[name](ReadableStream.from(args), args[1])) chunks.push(chunk);
          expect(chunks.length === args.length && chunks.every((chunk, at) => Object.is(chunk, args[at]))).toBe(true);
        } else {
          const made = target[name](...args);
          if (MAKERS.includes(name)) targets.push(made);
        }
        if (waitMs > 0) await clock.runUntil(clock.now() + waitMs);
      }
      call.end();
      expect(faults).toEqual([]);
    },
  );
  await fc.assert(property, { numRuns: 300 });

  expect(called.size).toBeGreaterThanOrEqual(30);
  expect(await turnscope.flush()).toBe(true);
  await turnscope.shutdown();
  expect(turnscope.stats()).toEqual({ queuedSpans: 0, droppedSpans: 0 });
  const rebuilt = await (await fetch(`${server.url}/api/v1/rebuild`, { method: "POST" })).json();
  expect(rebuilt.turns).toBeGreaterThan(100);
});

it("holds bounded memory in a turn and a call that never end, with the collector refusing everything", async () => {
  const script = `
    import { startTurnscope } from "./kit/dist/index.js";
    const turnscope = startTurnscope({ url: "${server.url}/elsewhere", content: true });
    const [first, second] = [turnscope.conversation(), turnscope.conversation()];
    const turn = first.userTurn();
    const [tts, overlap, { signal }] = [turn.tts(), turn.overlap(), new AbortController()];
    const heapAfter = (rounds) => {
      for (let round = 0; round < rounds; round++) {
        turn.audioSent(), turn.audioPaused(), overlap.detected(), tts.text("word " + round);
        turn.llm({ signal }).end(), turn.tts({ signal }), turn.overlap();
        second.userTurn().speechEnded(), second.score("score" + Math.random(), 1);
      }
      gc();
      return process.memoryUsage().heapUsed;
    };
    const before = heapAfter(10_000);
    console.log(heapAfter(40_000) - before);
    first.end(), second.end();`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--expose-gc", "--input-type=module", "-e", script], {
    cwd: ROOT,
    env: cleanEnvironment({ OTEL_BSP_MAX_QUEUE_SIZE: "1000" }),
  });
  // Holding one small object a round would take more than this.
  expect(Number(stdout)).toBeLessThan(1_000_000);
});
