import { afterAll, beforeAll, expect, it } from "vitest";
import { cleanUp, serve } from "../../testing/command";
import { geminiScript } from "../../testing/gemini-script";
import { ScriptedCall } from "../../testing/scripted-call";
import { traceGeminiLive, traceOpenAIRealtime, traceTwilio } from "./index";

let server;
beforeAll(async () => void (server = await serve()));
afterAll(cleanUp);

async function expectTurns(call, trace, untilMs, want) {
  await call.runUntil(untilMs);
  trace.end();
  await expect.poll(await call.finish()).toMatchObject(want);
}
const about = (ms) => expect.closeTo(ms, -2);

it("makes each try a turn of its own while the recogniser behind Twilio hangs", async () => {
  const call = new ScriptedCall(server);
  const trace = traceTwilio(call.turnscope, call.options);
  const tries = [1000, 7000, 13_000];
  call.speak(
    "ulaw",
    tries.map((ms) => [ms, ms + 1000]),
    (payload) => trace.received({ event: "media", media: { payload } }),
  );
  for (const ms of tries) call.at(ms + 100, () => trace.userTurn().asr());
  const unanswered = { outcome: "unanswered", waitedMs: about(5000) };
  await expectTurns(call, trace, 14_800, [unanswered, unanswered, { waitedMs: about(800) }]);
});

it("makes a failed turn of speech that a dead OpenAI session never committed", async () => {
  const call = new ScriptedCall(server);
  const trace = traceOpenAIRealtime(call.turnscope, call.options);
  call.speak("pcm24", [[1000, 3000]], (audio) => trace.sent({ type: "input_audio_buffer.append", audio }));
  call.at(7000, () => trace.closed(1006));
  await expectTurns(call, trace, 8000, [{ outcome: "unanswered", waitedMs: about(4000), failed: true }]);
});

it("does not time Gemini's slow answer from a cough in the wait", async () => {
  const call = new ScriptedCall(server);
  const trace = traceGeminiLive(call.turnscope, call.options);
  const sounds = [
    [1000, 2000],
    [3800, 3960],
  ];
  call.speak("pcm16", sounds, (data) => trace.sent({ realtimeInput: { audio: { data, mimeType: "audio/pcm" } } }));
  const script = geminiScript(call, (message) => trace.received(message));
  script.transcribes(2300, "When do you open?");
  script.says(4400, 1000);
  script.completes(5500);
  await expectTurns(call, trace, 8000, [{ answered: true, latencyMs: null, outcome: null }]);
});
