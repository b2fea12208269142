import { describe, expect, it } from "vitest";
import { turnsFrom } from "../../testing/fixtures";
import { follow } from "../../testing/live-call";
import { CALLER, elevenLabsCall, retellCall, SAID, vapiCall, vapiEvent, WEBHOOKS } from "../../testing/platforms";
import { encodeJson } from "../otlp/encode";
import { requestsInFile } from "../otlp/file";
import { DEFAULT_SETTINGS, settingsSchema } from "../settings";
import { contentFilter } from "../spans/content";

const START = Date.parse("2026-03-01T10:00:00Z");
const WAITS = [900, 1400, 2600];

const spansIn = (...saved) =>
  saved.flatMap((one) => [...requestsInFile(Buffer.from(JSON.stringify(one)))].flatMap(({ spans }) => spans));
const turnsIn = (...saved) => turnsFrom(spansIn(...saved));
const usersTurns = (...saved) => turnsIn(...saved).filter(({ initiator }) => initiator === "user");
const latenciesIn = (...saved) => usersTurns(...saved).map(({ latencyMs }) => latencyMs);
const reported = ({ stagesMs }) => Object.fromEntries(Object.entries(stagesMs).filter(([, ms]) => ms !== null));

describe.each([
  ["vapi", vapiCall],
  ["retell", retellCall],
  ["elevenlabs", elevenLabsCall],
])("%s", (source, callOf) => {
  const [call, event] = [callOf("one", START, WAITS), WEBHOOKS[source].event("one", START, WAITS)];

  it("gives the waits that it reports, and none for the greeting", () => {
    expect(turnsIn(call)).toMatchObject([
      { source, conversationId: "one", initiator: "agent", latencyMs: null, unmeasured: null },
      ...WAITS.map((latencyMs) => ({ latencyMs, latencyBasis: "server", answerMs: null })),
    ]);
  });

  it("gives each turn once, from a call, a list and a webhook", () => {
    expect(latenciesIn(event, [call, call], event)).toEqual(WAITS);
    expect(spansIn(WEBHOOKS[source].ignored)).toEqual([]);
  });

  it("stores no words and no number, even where content is stored", () => {
    const stored = encodeJson(spansIn(event).map(contentFilter(settingsSchema.parse({ content: { store: true } }))));
    for (const text of [SAID, CALLER.slice(3)]) expect(stored).not.toContain(text);
  });
});

describe("Vapi", () => {
  const edited = (edit) => {
    const call = vapiCall("one", START, WAITS);
    edit(call.artifact, call);
    return call;
  };

  it("takes 0 for unmeasured, and judges no outcome by its rough times", () => {
    const turns = usersTurns(vapiEvent(vapiCall("one", START, WAITS)));
    expect(reported(turns[0])).toEqual({ endpointing: 100, llm: 580, tts: 200, other: 20 });
    expect(turns[2]).toMatchObject({
      ...{
        outcome: null,
        nextSpeechMs: null,
        billedUsd: 0.25,
        endReason: "customer-ended-call",
        ownMs: { asr: null, llm: 2280 },
      },
      dimensions: { agent: "assistant", agentName: "Front desk", llmModel: "gpt-4o" },
    });
  });

  it("keeps every entry where messages are missing", () => {
    for (const [from, count] of [
      [7, 1],
      [4, 2],
      [0, 99],
    ])
      expect(latenciesIn(edited(({ messages }) => messages.splice(from, count)))).toEqual(WAITS);
  });

  it("puts entries where their gaps fit, and does not lose an answer that has none", () => {
    const turns = usersTurns(edited(({ performanceMetrics }) => performanceMetrics.turnLatencies.shift()));
    expect(turns).toMatchObject([
      { latencyMs: null, unmeasured: "Vapi reported no latency for this answer." },
      { latencyMs: 1400, at: "2026-03-01T10:00:16.000Z" },
      { latencyMs: 2600 },
    ]);
  });

  it("shares out no stages that add up to more than the wait", () => {
    const [turn] = usersTurns(
      edited(({ performanceMetrics }) => (performanceMetrics.turnLatencies[0].voiceLatency = 700)),
    );
    expect([reported(turn), turn.ownMs.tts]).toEqual([{ other: 900 }, 700]);
  });

  it("counts as many barge-ins as it reports", () => {
    const turns = turnsIn(edited(({ performanceMetrics }) => (performanceMetrics.numAssistantInterrupted = 5)));
    expect(turns.flatMap(({ overlaps }) => overlaps.map(({ kind, stopMs }) => [kind, stopMs]))).toEqual(
      Array(5).fill(["barge_in", null]),
    );
  });

  it("counts a caller who waited in vain, and a call that failed before it began", () => {
    const silent = edited(({ messages, performanceMetrics }) => [
      messages.pop(),
      performanceMetrics.turnLatencies.pop(),
    ]);
    expect(usersTurns(silent)[2]).toMatchObject({ noAudio: true, waitMs: 7000 });
    expect(latenciesIn({ ...silent, endedReason: "assistant-ended-call" })).toEqual([900, 1400]);
    expect(turnsIn({ ...silent, artifact: null, endedReason: "pipeline-error-openai-llm-failed" })).toMatchObject([
      { noAudio: true },
    ]);
  });

  it("counts the utterance that a failure cut short, or else the failure itself", () => {
    const endedReason = "pipeline-error-openai-llm-failed";
    const failed = { noAudio: true, failed: true, dimensions: { failure: endedReason } };
    const unanswered = edited(({ messages, performanceMetrics }) => [
      messages.pop(),
      performanceMetrics.turnLatencies.pop(),
    ]);
    const endedAt = new Date(START + 26_500).toISOString();
    expect(usersTurns({ ...unanswered, endedReason, endedAt }).slice(2)).toMatchObject([{ ...failed, waitMs: 500 }]);
    expect(usersTurns({ ...edited(() => null), endedReason }).slice(3)).toMatchObject([failed]);
  });

  it("passes over a null entry", () => {
    expect(latenciesIn(edited(({ performanceMetrics }) => performanceMetrics.turnLatencies.push(null)))).toEqual(WAITS);
  });

  it("names the place of a fault, and not its value", () => {
    expect(() => turnsIn(edited(({ messages }) => (messages[2].time = SAID)))).toThrow(
      /^(?!.*4242).*at artifact.messages.2.time/,
    );
  });
});

describe("Retell", () => {
  const call = retellCall("one", START, WAITS);

  it("refuses a start in seconds, which would put the call in 1970", () => {
    expect(() => turnsIn({ ...call, start_timestamp: START / 1000 })).toThrow("starts at an impossible time");
  });

  it("gives its stage values to the call, and to no turn", () => {
    const turns = usersTurns(call);
    expect(turns.map(reported)).toEqual(WAITS.map((other) => ({ other })));
    expect(turns.map(({ outcome }) => outcome)).toEqual(["clean", "clean", "dead_air"]);
    expect(turns[2]).toMatchObject({
      ownMs: { llm: null },
      billedUsd: 0.238,
      dimensions: { version: "3" },
      observes: [],
    });
    expect(turns.map(({ requestsMs }) => requestsMs)).toEqual([{}, {}, { llm: [400, 600, 900], tts: [250] }]);
  });

  it("gives no latency to an answer that began over the user, nor a turn to a backchannel", () => {
    const [entries, user] = [
      structuredClone(call.transcript_object),
      (start, end) => ({ role: "user", words: [{ start, end }] }),
    ];
    entries[4].words[0].start = 15.5;
    entries.splice(3, 0, user(8, 8.3), { ...entries[2], words: [{ start: 8.1, end: 9.9 }] });
    const turns = usersTurns({ ...call, transcript_object: entries, latency: { e2e: { values: [900, 2600] } } });
    expect(turns).toMatchObject([
      { latencyMs: 900, outcome: "clean" },
      { latencyMs: null, outcome: "cut_off", unmeasured: null },
      { latencyMs: 2600 },
    ]);
  });

  it("takes the report with a transcript over a list's item, whichever comes first", () => {
    const listed = { items: [{ ...call, transcript_object: undefined }] };
    expect(usersTurns(listed)).toMatchObject(WAITS.map((latencyMs) => ({ latencyMs, outcome: null })));
    const batches = [listed, call].map((one) => spansIn(one).map(contentFilter(DEFAULT_SETTINGS)));
    for (const order of [batches, batches.toReversed()])
      expect(follow(order, DEFAULT_SETTINGS).turns).toEqual(turnsIn(call));
  });
});

describe("ElevenLabs", () => {
  const callWith = (edit) => {
    const call = elevenLabsCall("one", START, WAITS);
    edit(call.transcript, call);
    return call;
  };

  it("has each stage, with or without the inner level", () => {
    const flat = callWith((entries) =>
      entries.forEach((entry) => (entry.conversation_turn_metrics = entry.conversation_turn_metrics.metrics)),
    );
    for (const call of [callWith(() => null), flat])
      expect(reported(usersTurns(call)[0])).toEqual({
        endpointing: 190,
        asr: 50,
        llm: 100,
        chunking: 70,
        tts: 80,
        other: 410,
      });
  });

  it("makes up no wait for an older report, but has its providers' times", () => {
    const older = callWith(
      (entries) => delete entries[2].conversation_turn_metrics.metrics.convai_ttf_audio_since_silence,
    );
    expect(usersTurns(older)[0]).toMatchObject({
      latencyMs: null,
      ownMs: { llm: 100, tts: 80 },
      unmeasured: expect.stringContaining("no latency"),
    });
  });

  it("takes a backchannel, a silence and a chat for no utterance", () => {
    const call = callWith((entries) => {
      entries[2].interrupted = true;
      entries[5].message = "...";
      entries.splice(3, 0, { ...entries[3], ignored_as_backchannel: true });
    });
    expect(usersTurns(call)).toMatchObject([
      { latencyMs: 900, overlaps: [{ kind: "barge_in" }, { kind: "backchannel" }] },
      { latencyMs: 1400 },
    ]);
    expect(turnsIn(callWith((_, { metadata }) => (metadata.text_only = true)))).toEqual([]);
  });

  it("counts an utterance that nothing followed, takes 0 for no latency, and keeps no error's words", () => {
    const call = callWith((entries, { metadata }) => {
      entries.splice(2, 3);
      entries[3].conversation_turn_metrics.metrics.convai_ttf_audio_since_silence.elapsed_time = 0;
      metadata.termination_reason = `Error: ${SAID}`;
    });
    expect(usersTurns(call)).toMatchObject([
      { noAudio: true },
      { latencyMs: null, noAudio: false, endReason: "error" },
    ]);
  });

  it("reads the OpenTelemetry form, and counts it once with the plain one", () => {
    const span = (name, seconds, attributes) => ({
      ...{ traceId: "1".repeat(32), spanId: `${seconds + name.length}`.padStart(16, "0"), name: `elevenlabs.${name}` },
      ...{
        startTimeUnixNano: `${START / 1000 + seconds}000000000`,
        endTimeUnixNano: `${START / 1000 + seconds}010000000`,
      },
      attributes: Object.entries(attributes).map(([key, doubleValue]) => ({
        key: `elevenlabs.${key}`,
        value: { doubleValue },
      })),
    });
    const spans = [
      span("conversation", 0, {}),
      span("recv.user_transcript", 4, { "turn.index": 0 }),
      span("recv.agent_response", 7, { "turn.index": 1, "metric.convai_ttf_audio_since_silence_ms": 899.7 }),
    ];
    const data = {
      conversation_id: "one",
      agent_id: "agent",
      otlp_traces: { resourceSpans: [{ scopeSpans: [{ spans }] }] },
    };
    const event = { type: "post_call_transcription_otel", data };
    expect(latenciesIn(event)).toEqual([900]);
    expect(
      latenciesIn(
        event,
        callWith(() => null),
      ),
    ).toEqual(WAITS);
  });
});
