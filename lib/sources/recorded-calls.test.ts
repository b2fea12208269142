// Agents on Silero and real audio. The right values are measured from a recording of each call.
import { describe, expect, it } from "vitest";
import { CAPTURES, fixture, readJson, spansOf, turnsFrom } from "../../testing/fixtures";
import { warningOf, within } from "../../testing/truth";
import { settingsSchema } from "../settings";

const usersTurns = (name, settings) => turnsFrom(spansOf(name), settings).filter((turn) => turn.initiator === "user");
const truthOf = (name) => readJson(fixture(name, "truth.json")).utterances;

// The starved agent merged utterances, so its spans cannot be paired with the recording's.
describe.each(CAPTURES.filter((name) => /recorded-[abl]/.test(name)))("%s", (name) => {
  const [turns, truth] = [usersTurns(name), truthOf(name)];

  it("has a turn for each utterance, answered where the caller heard an answer", () => {
    expect(turns.map(({ answered, noAudio, unmeasured }) => ({ answered, noAudio, unmeasured }))).toEqual(
      truth.map(({ heardAfterMs: [heard] }) => ({ answered: heard > 0, noAudio: !heard, unmeasured: null })),
    );
  });

  it("has each first audio within 300 ms of the recording's, leading silence aside", () => {
    truth.forEach(({ end, heardAfterMs: [heard], step }, position) => {
      const { at, latencyMs } = turns[position];
      if (heard) expect(Date.parse(at) + latencyMs).toEqual(within(300, end + heard - (step.lead ?? 0)));
    });
  });

  it("has how long the caller waited in vain, and blames the stage that failed", () => {
    truth.forEach(({ end, heardAfterMs: [heard], step }, position) => {
      if (heard) return;
      expect(turns[position]).toMatchObject({
        outcome: "unanswered",
        waitMs: within(300, truth[position + 1].start - end),
        abandonedStage: step.stt_fail ? "asr" : step.llm_fail ? "llm" : "tts",
        // Neither framework's spans show a recogniser's error.
        failed: !step.stt_fail,
      });
    });
  });
});

it("finds a tool after which Flows replaced the context", () => {
  const [{ vendors }] = truthOf("pipecat/recorded-a-reset");
  const [calling, answering] = vendors.filter(({ kind }) => kind === "llm");
  const betweenMs = answering.sentAfterSpeechMs - calling.sentAfterSpeechMs - calling.tookMs;
  expect(usersTurns("pipecat/recorded-a-reset")[0].stagesMs.tool).toEqual(within(100, betweenMs));
});

it.each(["pipecat/recorded-b-stall", "pipecat/recorded-a-tools"])("%s has the silence within its answer", (name) => {
  expect(usersTurns(name).map((turn) => turn.longestSilenceMs)).toEqual(
    truthOf(name).map(({ silencesMs: [silence] }) => (silence ? within(200, silence) : null)),
  );
});

it("does not take a starved agent's idle prompts for answers", () => {
  expect(usersTurns("pipecat/recorded-p-basic")).toMatchObject([
    { latencyMs: null, noAudio: true, outcome: "unanswered" },
    { latencyMs: null, unmeasured: expect.stringContaining("no transcript") },
  ]);
});

it("does not charge LiveKit's recogniser with the VAD's silence", () => {
  const name = "livekit/recorded-l-basic";
  const service = usersTurns(name)[0].dimensions.service;
  const { tookMs } = truthOf(name)[0].vendors[0];
  expect(usersTurns(name)[0].asrIncludesSilence).toBe(true);
  expect(usersTurns(name, settingsSchema.parse({ services: { [service]: { vadSilenceMs: 600 } } }))[0]).toMatchObject({
    asrIncludesSilence: false,
    ownMs: { asr: within(30, tookMs) },
    stagesMs: { endpointing: within(30, 600) },
  });
});

it("counts a request that failed and was retried", () => {
  expect(usersTurns("livekit/recorded-l-fail")[0]).toMatchObject({
    failed: true,
    abandonedRequests: 1,
    answered: true,
  });
});

it("warns of lost speech that a streaming recogniser's spans cannot tell from a noise", () => {
  const spans = spansOf("pipecat/recorded-a-fail");
  for (const span of spans) delete span.attributes["metrics.audio_seconds"];
  expect(turnsFrom(spans)[4].warnings).toEqual(warningOf("gave no transcript"));
});
