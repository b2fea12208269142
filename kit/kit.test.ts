import { defaultTextMapGetter, ROOT_CONTEXT, trace } from "@opentelemetry/api";
import { core } from "@opentelemetry/sdk-node";
import { AlwaysOffSampler, TracerProvider } from "@opentelemetry/sdk-trace";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it, vi } from "vitest";
import { ignoreAbort, sleep, VirtualClock } from "../pipeline/time";
import { cleanUp, serve } from "../testing/command";
import { PlaybackMeter } from "./browser/index";
import { startTurnscope } from "./index";

let [server, clock, turnscope] = [];
beforeAll(async () => void (server = await serve()));
beforeEach(() => {
  clock = new VirtualClock(Date.parse("2026-12-01T09:00:00Z"));
  turnscope = startTurnscope({ service: "shop", version: "2.0", region: "eu", url: server.url, clock });
});
afterEach(async () => {
  await turnscope.shutdown();
  trace.disable();
});
afterAll(cleanUp);

/** Plays a call on the virtual clock, and waits until the server's turns match. */
async function expectTurns(script, want, kit = turnscope) {
  const call = kit.conversation({ transport: "pstn", tags: { plan: "pro" } });
  await Promise.all([script(call), clock.runUntil(Infinity)]);
  expect(await kit.flush()).toBe(true);
  await expect.poll(() => server.allTurns(`conversationId=${call.id}`), { timeout: 10_000 }).toMatchObject(want);
}

const wait = (ms) => sleep(clock, ms);

async function* chunks(firstMs, ...items) {
  await wait(firstMs);
  for (const item of items) {
    yield item;
    await wait(10);
  }
}

async function drain(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

async function spoken(call) {
  const turn = call.userTurn();
  await wait(1000);
  turn.speechEnded();
  turn.committed();
  return turn;
}

it("reports the pauses that it is given, and none that it is not sure of", async () => {
  const script = async (call) => {
    for (const lengthsMs of [[40, 180.2, 420], [], undefined, [150, NaN]]) {
      const turn = await spoken(call);
      if (lengthsMs) turn.pauses(lengthsMs);
      turn.end();
    }
  };
  await expectTurns(script, [{ pausesMs: [180, 420] }, { pausesMs: [] }, { pausesMs: null }, { pausesMs: null }]);
});

it("times a whole turn, and passes streams and results through", async () => {
  const script = async (call) => {
    const turn = call.userTurn();
    await wait(400);
    turn.speechEnded();
    await wait(800);
    turn.speechEnded(clock.now() - 200);
    turn.committed();
    expect(await turn.asr({ model: "ears" }).run(() => wait(50).then(() => "hi"))).toBe("hi");
    await turn.tool("lookup").run(() => wait(70));
    const llm = turn.llm({ provider: "acme", model: "brain" });
    llm.usage({ queueMs: 25 });
    expect(await drain(llm.stream(chunks(140, "", "a", "b"), (token) => token !== ""))).toEqual(["", "a", "b"]);
    for await (const audio of turn.tts().stream(chunks(90, 1, 1))) if (audio) turn.audioSent();
    await wait(1500);
    const overlap = turn.overlap();
    await wait(200);
    overlap.detected();
    overlap.audioStopped(clock.now() + 30);
    turn.end(clock.now() + 30);
    overlap.end({ words: 2 });
    turn.playback({ waitMs: 700, bufferMs: 40 });
  };
  await expectTurns(script, [
    {
      gapMs: 580,
      latencyMs: 700,
      stagesMs: {
        transport: 80,
        endpointing: 200,
        asr: 50,
        tool: 70,
        llm: 150,
        chunking: 20,
        tts: 90,
        playout: 40,
        other: 0,
      },
      queueMs: 25,
      overlaps: [{ kind: "barge_in", detectMs: 200, stopMs: 230 }],
      dimensions: {
        service: "shop",
        version: "2.0",
        region: "eu",
        transport: "pstn",
        llmModel: "brain",
        llmProvider: "acme",
        "tag.plan": "pro",
      },
      warnings: [],
    },
  ]);
});

it("times a web stream, and cancels one that is stuck at its source", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    const cancel = vi.fn();
    const stuck = turn.llm().webStream(new ReadableStream({ cancel })).getReader();
    const pending = stuck.read();
    await wait(40);
    await stuck.cancel("barge-in");
    expect([await pending, cancel.mock.calls]).toEqual([{ done: true, value: undefined }, [["barge-in"]]]);
    expect(await drain(turn.llm().webStream(ReadableStream.from(chunks(130, "a", "b"))))).toEqual(["a", "b"]);
    const error = new Error("closed");
    await expect(
      drain(turn.tts().webStream(new ReadableStream({ pull: (controller) => controller.error(error) }))),
    ).rejects.toBe(error);
    call.end();
  };
  await expectTurns(script, [{ ownMs: { llm: 130, tts: null }, abandonedRequests: 2, failed: true }]);
});

it("passes its trace on, so that an engine's own span gives the turn its queue time", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    const llm = turn.llm();
    const parent = new core.W3CTraceContextPropagator().extract(ROOT_CONTEXT, llm.headers(), defaultTextMapGetter);
    trace
      .getTracer("vllm")
      .startSpan("llm_request", { attributes: { "gen_ai.latency.time_in_queue": 0.085 } }, parent)
      .end();
    await llm.run(() => wait(200));
    call.end();
  };
  await expectTurns(script, [{ queueMs: 85 }]);
});

it("ends a turn whose engine hangs, after 30 s", async () => {
  await expectTurns(
    async (call) => {
      const turn = await spoken(call);
      await wait(400);
      turn.committed();
      turn.llm();
    },
    [{ outcome: "unanswered", waitedMs: 30_400, abandonedStage: "llm", failed: false }],
  );
});

it.each([
  ["the watchdog, with audio lengths", { audioMs: () => 500 }, undefined, 29_500],
  ["a hang-up, with audio lengths", { audioMs: () => 500 }, 3100, 2500],
  ["a hang-up, without", undefined, 8100, 8000],
])("sees dead air when the synthesiser hangs in mid-answer: by %s", async (_, how, hangUpMs, longestSilenceMs) => {
  async function* hanging() {
    yield await wait(100).then(() => "audio");
    await new Promise(() => undefined);
  }
  const script = async (call) => {
    const turn = await spoken(call);
    const play = async () => {
      for await (const audio of turn.tts().stream(hanging(), how)) if (audio) turn.audioSent();
    };
    void play();
    if (hangUpMs) await wait(hangUpMs).then(() => call.end());
  };
  await expectTurns(script, [{ latencyMs: 100, outcome: "dead_air", longestSilenceMs }]);
});

it("lets an answer play for over 30 s", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    for await (const audio of turn.tts().stream(chunks(100, 1, 1, 1, 1))) {
      if (audio) turn.audioSent();
      await wait(20_000);
    }
    turn.end();
  };
  await expectTurns(script, [{ outcome: "clean", endsMs: 80_140 }]);
});

it("hands an engine's own error back, and takes neither it, an abort nor an empty stream for an answer", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    const error = new RangeError("overloaded");
    await expect(turn.llm().run(() => Promise.reject(error))).rejects.toBe(error);
    await turn
      .llm()
      .run(() => sleep(clock, 10, AbortSignal.abort()))
      .catch(ignoreAbort);
    await drain(turn.llm().stream(chunks(10)));
    call.end();
  };
  await expectTurns(script, [{ abandonedRequests: 3, failed: true, ownMs: { llm: null } }]);
});

it("blames the request that failed, not a later one that was cancelled, and does not warn of a turn under way", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    turn.llm().fail(new Error("down"));
    await wait(100);
    turn.tts();
    await wait(2500);
    turn.end();
    const next = call.userTurn();
    next.asr().end();
  };
  await expectTurns(script, [{ abandonedStage: "llm", failed: true, warnings: [] }, { answered: null }]);
});

it("records a stall, makes no turn of a noise, and ignores calls after the end", async () => {
  const script = async (call) => {
    const greeting = call.agentTurn();
    greeting.audioSent();
    await wait(500);
    greeting.audioPaused();
    await wait(350);
    greeting.audioSent();
    greeting.end();
    for (const method of ["end", "audioSent", "audioPaused", "speechEnded", "committed", "discard"]) greeting[method]();
    const noise = call.userTurn();
    noise.asr();
    noise.discard();
  };
  await expectTurns(script, [{ initiator: "agent", longestSilenceMs: 350, warnings: [] }]);
});

it("works beside an OpenTelemetry set-up that samples, and survives a span processor that throws", async () => {
  trace.disable();
  trace.setGlobalTracerProvider(new TracerProvider({ sampler: new AlwaysOffSampler() }));
  const done = () => Promise.resolve();
  const faulty = { onStart() {}, onEnd: (span) => span.missing.field, forceFlush: done, shutdown: done };
  const beside = startTurnscope({ url: server.url, clock, spanProcessors: [faulty] });
  await expectTurns(async (call) => (await spoken(call)).end(), [{ initiator: "user" }], beside);
  expect(trace.getTracer("app").startSpan("request").isRecording()).toBe(false);
  await beside.shutdown();
});

it("takes a browser's reports, and warns only of a malformed one", async () => {
  const ids = [];
  const script = async (call) => {
    const send = (report) => call.clientReport(JSON.parse(JSON.stringify(report)));
    const meter = new PlaybackMeter({ send, now: () => clock.now() });
    const answer = async (turn) => {
      ids.push(turn.id);
      await wait(300);
      turn.audioSent();
      await wait(35);
      meter.answerReceived(turn.id);
      meter.played(clock.now() + 60);
      await wait(2000);
      turn.end();
    };
    const turn = await spoken(call);
    meter.speechEnded(clock.now() - 35);
    await answer(turn);
    meter.answerFinished();
    call.clientReport({ turn: turn.id, waitMs: 9000, bufferMs: 1, underruns: 0 });
    await answer(call.agentTurn());
    meter.answerFinished();
    await answer(await spoken(call));
    call.clientReport({ turn: ids[2], waitMs: "430", bufferMs: 60, underruns: 0 });
    for (const stray of [null, "text", { turn: "another call's", waitMs: 1, bufferMs: 1 }]) call.clientReport(stray);
  };
  await expectTurns(script, [
    { latencyMs: 430, latencyBasis: "client", stagesMs: { transport: 70, playout: 60 }, warnings: [] },
    { initiator: "agent", warnings: [] },
    { latencyMs: 300, latencyBasis: "server", warnings: [expect.stringContaining("report was ignored")] },
  ]);
  expect((await server.allTurns()).map(({ id }) => id)).toEqual(expect.arrayContaining(ids));
});

it("gives a turn the dimensions of the engines that served it", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    turn.llm({ provider: "first", gpu: "A10", newConnection: false }).fail(new Error("down"));
    const llm = turn.llm({ fallbackFrom: "first", route: "spare", gpu: "H100", quantisation: "fp8", coldStart: false });
    await llm.run(() => wait(100));
    await turn.tts({ voice: "amy", codec: "opus", coldStart: true }).run(() => wait(100));
    call.end();
  };
  const dimensions = {
    llmGpu: "H100",
    llmQuantisation: "fp8",
    llmRoute: "spare",
    fallbackFrom: "first",
    voice: "amy",
    codec: "opus",
    coldStart: "true",
    newConnection: "false",
  };
  await expectTurns(script, [{ dimensions }]);
  expect(await server.allTurns("llmGpu=H100")).toHaveLength(1);
});

it("does not let an engine that runs on lengthen the caller's wait", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    const hangUp = new AbortController();
    const reading = drain(turn.llm({ signal: hangUp.signal }).stream(chunks(5000, "late")));
    await wait(700);
    hangUp.abort();
    call.end();
    await reading;
  };
  await expectTurns(script, [{ waitedMs: 700, abandonedRequests: 1, ownMs: { llm: null }, warnings: [] }]);
});

it("keeps the latency and the longest silence of an answer that stalls a thousand times", async () => {
  const script = async (call) => {
    const turn = await spoken(call);
    await wait(250);
    for (let stall = 0; stall < 1000; stall++) {
      turn.audioSent();
      await wait(20);
      turn.audioPaused();
      await wait(stall === 7 ? 900 : 10);
    }
    turn.end();
  };
  await expectTurns(script, [{ latencyMs: 250, longestSilenceMs: 900, warnings: [] }]);
});
