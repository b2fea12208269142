import { OpenAIRealtimeWS } from "openai/realtime/ws";
import { afterAll, beforeAll, describe, it } from "vitest";
import { answerCall } from "../../interop/adapters/twilio";
import { bridge } from "../../interop/adapters/twilio-openai";
import { voice } from "../../testing/call-audio";
import { cleanUp, serve } from "../../testing/command";
import { localGemini } from "../../testing/gemini-script";
import { connectOpenAI } from "../../testing/openai-script";
import { ScriptedCall } from "../../testing/scripted-call";
import { dial, PLAYBACK_LAG_MS } from "../../testing/twilio-peer";
import { traceTwilio, traceTwilioToGemini } from "./index";

let server;
beforeAll(async () => void (server = await serve()));
afterAll(cleanUp);

const POLL = { timeout: 10_000 };
const SPEECH = [
  [500, 1200],
  [3600, 4400],
];
const media = (ms) => ({ event: "media", media: { payload: voice("ulaw", ms) } });

describe.concurrent("over a socket", () => {
  it("times a cascade, and does not take the mark of cleared audio for a played one", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const twilio = await dial(call);
    const answerLengths = [4000, 1000];
    const pipeline = {
      hear() {},
      onBargeIn: (listener) => call.at(3860, listener),
      onEndOfTurn: (listener) => [1500, 4700].forEach((ms) => call.at(ms, listener)),
      transcribe: () => call.wait(100).then(() => "Hello"),
      async *reply() {
        yield await call.wait(200).then(() => "Hi");
      },
      async *speak() {
        yield await call.wait(120).then(() => voice("ulaw", answerLengths.shift()));
      },
    };
    answerCall(twilio.socket, pipeline, call.turnscope, { clock: call.clock });
    twilio.start(SPEECH);
    twilio.hangUp(8000);
    await call.runUntil(8000);

    await expect.poll(await call.finish(`CA-${call.options.id}`), POLL).toMatchObject([
      {
        speechStart: -700,
        latencyMs: 720,
        stagesMs: { endpointing: 300, asr: 100, llm: 200, tts: 120, other: 0 },
        lastAudio: 3860 - 1200,
        overlaps: [{ kind: "barge_in", detectMs: 260, stopMs: 260 }],
        dimensions: { transport: "pstn", architecture: "cascade" },
        warnings: [],
      },
      { latencyMs: 720, lastAudio: 720 + 1000 + PLAYBACK_LAG_MS, longestSilenceMs: 0, overlaps: [] },
    ]);
    expect(call.attributesOf("voice.turn").map((turn) => turn["voice.output.heard_ms"])).toEqual([1940, 1000]);
  });

  const BRIDGED_TURNS = [
    {
      latencyMs: 800,
      lastAudio: 3800 - 1200,
      overlaps: [{ kind: "barge_in", detectMs: 200, stopMs: 200 }],
      dimensions: { transport: "pstn", architecture: "speech_to_speech" },
    },
    { latencyMs: 900, lastAudio: 900 + 1000 + PLAYBACK_LAG_MS, overlaps: [], outcome: "clean" },
  ];

  it("makes one turn of each exchange when bridged to OpenAI", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const twilio = await dial(call);
    const { realtime, script } = await connectOpenAI(call, OpenAIRealtimeWS, { ulaw: true });
    bridge(twilio.socket, realtime, call.turnscope, call.options);
    twilio.start(SPEECH);
    // Until its format is set, the server takes 200 ms of mu-law for 33 ms of PCM, and its offsets show that.
    call.at(200, () => script.session());
    script.hears("question", 660, 1740, [33, 1533]);
    script.response("long", 1760).says(2000, 4000).done(2500);
    script.hears("interruption", 3800, 4940, [3133, 4733]);
    script.response("short", 4960).says(5300, 1000).done(5500);
    twilio.hangUp(8000);
    await call.runUntil(8000);

    const [first, second] = BRIDGED_TURNS;
    const want = [{ ...first, stagesMs: { endpointing: 540, llm: 260, other: 0 } }, second];
    await expect.poll(await call.finish(), POLL).toMatchObject(want);
    expect(call.attributesOf("voice.turn").map((turn) => turn["voice.output.unheard_ms"])).toEqual([2200, 0]);
  });

  it("makes one turn of each exchange when bridged to Gemini", async ({ expect }) => {
    const call = new ScriptedCall(server);
    const [twilio, { ai, accepted }] = [await dial(call), await localGemini(call)];
    const { phone, model } = traceTwilioToGemini(call.turnscope, call.options);
    const toTwilio = (message) => {
      phone.sent(message);
      twilio.socket.send(JSON.stringify({ ...message, streamSid: "MZ1" }));
    };
    const onmessage = (message) => {
      model.received(message);
      if (message.serverContent?.interrupted) toTwilio({ event: "clear" });
      if (!message.serverContent?.modelTurn) return;
      toTwilio(media(200));
      toTwilio({ event: "mark", mark: { name: "chunk" } });
    };
    await ai.live.connect({ model: "gemini-live", callbacks: { onmessage } });
    const { script } = await accepted;
    twilio.socket.on("message", (data) => phone.received(data));
    twilio.start(SPEECH);
    script.says(2000, 4000);
    script.interrupts(3800);
    script.says(5300, 1000);
    script.completes(6300);
    twilio.hangUp(8000);
    await call.runUntil(8000);
    await expect.poll(await call.finish(), POLL).toMatchObject(BRIDGED_TURNS);
  });
});

function cascade(speech) {
  const call = new ScriptedCall(server);
  const phone = traceTwilio(call.turnscope, call.options);
  call.speak("ulaw", speech, (payload) => {
    phone.received({ event: "media", media: { track: "inbound", payload } });
    phone.received({ event: "media", media: { track: "outbound", payload: voice("ulaw", 20) } });
  });
  return {
    call,
    phone,
    plays: (ms, audioMs) => call.at(ms, () => phone.sent(media(audioMs))),
    async turns(endMs) {
      await call.runUntil(endMs);
      phone.end();
      return call.finish();
    },
  };
}

describe.concurrent("a cascade", () => {
  it("has a greeting, a streaming recogniser, a noise and a stall between sentences", async ({ expect }) => {
    const { call, phone, plays, turns } = cascade([
      [1500, 1700],
      [3000, 3800],
    ]);
    let asr, turn;
    plays(100, 600);
    call.at(1600, () => phone.userTurn().asr());
    call.at(2000, () => phone.discard());
    call.at(3100, () => (asr = phone.userTurn().asr()));
    call.at(4000, () => asr.end());
    call.at(4100, () => (turn = phone.commit()));
    plays(4400, 600);
    plays(7400, 600);
    call.at(7400, () => phone.answerSent(turn));
    await expect.poll(await turns(10_000), POLL).toMatchObject([
      { initiator: "agent", lastAudio: 600 },
      {
        speechStart: -800,
        stagesMs: { asr: 200, endpointing: 100, other: 300 },
        longestSilenceMs: 2400,
        lastAudio: 4200,
        outcome: "dead_air",
      },
    ]);
  });

  it("keeps paced audio with its own turn, and makes no turn of what is sent after a clear", async ({ expect }) => {
    const { call, phone, plays, turns } = cascade([
      [1000, 1800],
      [3400, 3600],
    ]);
    let greeting;
    call.at(100, () => (greeting = phone.agentTurn()));
    for (let ms = 200; ms < 2600; ms += 20) plays(ms, 20);
    call.at(2100, () => phone.commit());
    call.at(2600, () => phone.answerSent(greeting));
    plays(2620, 3000);
    call.at(3560, () => phone.sent({ event: "clear" }));
    plays(3580, 100);
    call.at(4000, () => phone.interruptionWords(0));
    await expect.poll(await turns(6000), POLL).toMatchObject([
      { initiator: "agent", lastAudio: 2500, longestSilenceMs: 0, overlaps: [{ kind: "missed" }] },
      { latencyMs: 820, overlaps: [{ kind: "false_barge_in", detectMs: null, stopMs: 160 }] },
    ]);
  });

  it("takes a clear for a barge-in while a late mark shows that audio is still playing", async ({ expect }) => {
    const { call, phone, plays, turns } = cascade([[1000, 1600]]);
    plays(100, 1000);
    call.at(100, () => phone.sent({ event: "mark", mark: { name: "end" } }));
    call.at(1300, () => phone.sent({ event: "clear" }));
    call.at(1400, () => phone.received({ event: "mark", mark: { name: "end" } }));
    const want = { lastAudio: 1200, overlaps: [{ kind: "barge_in", stopMs: 300 }] };
    await expect.poll(await turns(3000), POLL).toMatchObject([want]);
  });

  it("shows a recogniser that hangs as an unanswered turn", async ({ expect }) => {
    const { call, phone, turns } = cascade([[500, 1200]]);
    call.at(600, () => phone.userTurn().asr());
    const want = { outcome: "unanswered", waitedMs: 2800, abandonedStage: "asr" };
    await expect.poll(await turns(4000), POLL).toMatchObject([want]);
  });

  it("does not take an old backchannel for speech that was too quiet to find", async ({ expect }) => {
    const { call, phone, plays, turns } = cascade([
      [600, 800],
      [4000, 4600, 0.001],
    ]);
    plays(100, 2000);
    call.at(4900, () => phone.commit());
    plays(5300, 400);
    await expect
      .poll(await turns(5500), POLL)
      .toMatchObject([{ overlaps: [{ kind: "backchannel" }] }, { initiator: "user", latencyMs: null }]);
    expect(call.attributesOf("voice.turn")[1]["voice.output.heard_ms"]).toBe(200);
  });
});
