import { once } from "node:events";
import alawmulaw from "alawmulaw";
import wavefile from "wavefile";
import { afterEach, expect, it } from "vitest";
import { WebSocketServer } from "ws";
import { ActivityDetector } from "./activity";
import { encodeWav, findStretches } from "./audio";
import { placeCall } from "./call";
import { Lateness } from "./lateness";
import { Playback } from "./playback";
import { Resampler } from "./resampler";
import { makeNoise } from "./speech";
import { builtInPath, readUtterance } from "./utterance";

const tone = (ms) => new Int16Array(ms * 8).fill(8000);
const media = (ms) => ({
  event: "media",
  media: { payload: Buffer.from(alawmulaw.mulaw.encode(tone(ms))).toString("base64") },
});

const LINE = { protocol: "twilio", callSid: "CA1", streamSid: "MZ1" };

let server;
afterEach(() => server?.close());

async function startAgent(react) {
  server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
  await once(server, "listening");
  const received = [];
  const closed = once(server, "connection").then(([socket]) => {
    const send = (message) => socket.send(typeof message === "string" ? message : JSON.stringify(message));
    socket.on("message", (data) => {
      received.push(JSON.parse(data));
      react(received.at(-1), send, socket);
    });
    return once(socket, "close");
  });
  return { url: `ws://127.0.0.1:${server.address().port}`, received, closed };
}

it("plays media that comes faster than real time in order, and leaves a gap where it ran out", () => {
  const playback = new Playback();
  playback.play(tone(100), 80);
  playback.play(tone(100), 88);
  playback.play(tone(50), 4000);
  expect(findStretches(playback.track.read(0, 8000), 1)).toEqual([
    { startMs: 10, endMs: 210 },
    { startMs: 500, endMs: 550 },
  ]);
});

it("echoes a mark when its audio has played, or when a clear drops it", () => {
  const playback = new Playback();
  playback.play(tone(100), 0);
  playback.mark("first");
  playback.play(tone(900), 0);
  playback.mark("second");
  expect([playback.takeDueMarks(799), playback.takeDueMarks(800)]).toEqual([[], ["first"]]);
  playback.clear(2400);
  expect(playback.takeDueMarks(2400)).toEqual(["second"]);
  playback.play(tone(20), 3200);
  expect(findStretches(playback.track.read(0, 8000), 1)).toEqual([
    { startMs: 0, endMs: 300 },
    { startMs: 400, endMs: 420 },
  ]);
});

it("waits for the greeting, presses a key, talks over the answer, and records both sides", async () => {
  const agent = await startAgent((message, send) => {
    if (message.event === "start") [media(200), { event: "mark", mark: { name: "greeting" } }].forEach(send);
    if (message.event === "dtmf") send(media(30_000));
    if (message.event !== "media") return;
    if (alawmulaw.mulaw.decode(Buffer.from(message.media.payload, "base64")).some(Boolean)) send({ event: "clear" });
  });
  const steps = [{ press: "5" }, { noiseMs: 100, overAfterMs: 300, answers: 0 }];
  const { recording, played } = await placeCall({
    url: agent.url,
    ...LINE,
    parameters: { a: "b" },
    steps,
  });
  await agent.closed;

  const others = agent.received.filter(({ event }) => event !== "media");
  expect(others).toMatchObject([
    { event: "connected" },
    { event: "start", start: { callSid: "CA1", customParameters: { a: "b" } } },
    { event: "mark", mark: { name: "greeting" } },
    { event: "dtmf", dtmf: { digit: "5" } },
    { event: "stop" },
  ]);
  const frames = agent.received.filter(({ event }) => event === "media").map((message) => message.media);
  expect(frames.map(({ timestamp }) => timestamp)).toEqual(frames.map((_, index) => String(index * 20)));
  expect(frames.length * 160).toBe(recording.said.length);

  const [said, heard] = new wavefile.WaveFile(encodeWav(recording)).getSamples(false, Int16Array);
  const [greeting, answer] = findStretches(heard, 1);
  const [noise] = findStretches(said, 50);
  expect(greeting.endMs - greeting.startMs).toBe(200);
  expect(played[0].startMs).toBeGreaterThanOrEqual(greeting.endMs + 1200);
  expect(noise.endMs - noise.startMs).toBeCloseTo(100, -1);
  expect(noise.startMs).toBeGreaterThanOrEqual(answer.startMs + 300);
  expect(answer.endMs).toBeGreaterThan(noise.startMs);
  expect(answer.endMs - answer.startMs).toBeLessThan(30_000);
});

it("plays no further step once the agent has hung up", async () => {
  const agent = await startAgent((_message, _send, socket) => socket.close());
  expect(await placeCall({ url: agent.url, ...LINE, steps: [{ noiseMs: 100 }] })).toMatchObject({
    played: [],
    failure: { type: "dropped" },
  });
});

it("takes a hang-up after an answer for no failure, though the script had more", async () => {
  const agent = await startAgent(({ event }, send, socket) => {
    if (event === "dtmf") for (const message of [media(400), { event: "mark", mark: { name: "end" } }]) send(message);
    if (event === "mark") socket.close(1000);
  });
  const steps = [{ press: "1" }, { press: "2" }];
  const { played, failure } = await placeCall({ url: agent.url, ...LINE, greetingMs: 100, steps });
  expect([played.length, failure]).toEqual([1, undefined]);
});

it("says so when the agent speaks another protocol", async () => {
  const agent = await startAgent((_message, send) => send("hello"));
  expect((await placeCall({ url: agent.url, ...LINE, steps: [] })).failure.message).toContain("Twilio's Media Streams");
});

it("hangs up on an agent that sends minutes of audio ahead", async () => {
  const agent = await startAgent((message, send) => message.event === "start" && send(media(310_000)));
  expect((await placeCall({ url: agent.url, ...LINE, steps: [] })).failure.type).toBe("too_much_audio");
});

it("finds the agent's speech over noise that sets in after the call began", async () => {
  const line = new Int16Array(8 * 9000);
  line.set(
    makeNoise(8000).map((sample) => sample / 5),
    8 * 1000,
  );
  (await readUtterance(builtInPath("hours"))).forEach((sample, index) => (line[8 * 6000 + index] += sample));
  const detector = new ActivityDetector();
  for (let from = 0; from < line.length; from += 160) detector.push(line.subarray(from, from + 160));
  const { startsMs, lastHeardMs } = detector.since(0);
  expect(startsMs).toEqual([expect.closeTo(6050, -2.5)]);
  expect(lastHeardMs).toSatisfy((ms) => ms > 7000 && ms <= 7520);
});

it.each([
  [8000, 16_000],
  [24_000, 8000],
  [22_050, 8000],
])("resamples from %i to %i Hz with no seam", (from, to) => {
  const slope = Int16Array.from({ length: from }, (_, index) => index + 1);
  const resampler = new Resampler();
  const output = [];
  for (let at = 0; at < from; at += 137) output.push(...resampler.convert(slope.subarray(at, at + 137), from, to));
  expect(Math.abs(output.length - to)).toBeLessThanOrEqual(1);
  expect(output.filter((sample, index) => Math.abs(sample - (index * from) / to) > 1)).toEqual([]);
});

it.each([
  { name: "a few slightly late frames", lateMs: [30, 60, 80], warns: false },
  { name: "many late frames", lateMs: Array(6).fill(60), warns: true },
  { name: "one long stall", lateMs: [400], warns: true },
])("judges its own machine by $name in 10 s", ({ lateMs, warns }) => {
  const call = { recording: { said: tone(10_000) }, lateFrames: lateMs.map((ms) => ({ atMs: 0, lateMs: ms })) };
  expect(new Lateness().add(call).warning).toEqual(warns ? expect.stringContaining("too slow to trust") : null);
});
