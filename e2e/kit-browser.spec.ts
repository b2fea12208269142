// The kit's browser entry in a real browser, against delays and losses that the test makes itself.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "@playwright/test";
import { build } from "esbuild";
import { findBrowser } from "../scripts/find-browser.mjs";

test.use({
  permissions: ["microphone"],
  launchOptions: {
    executablePath: findBrowser(),
    args: [
      "--disable-quic",
      "--autoplay-policy=no-user-gesture-required",
      "--use-fake-device-for-media-stream",
      "--allow-loopback-in-peer-connection",
      "--disable-features=WebRtcHideLocalIpsWithMdns",
    ],
  },
});

const closers = [];
test.afterEach(() => closers.splice(0).forEach((close) => close()));

/** Runs in the page: a microphone and an agent that play tones at set times. */
function stage() {
  const context = new AudioContext({ latencyHint: "playback" });
  const [microphone, agent] = [context.createMediaStreamDestination(), context.createMediaStreamDestination()];
  // Keeps both streams flowing between the tones.
  const silence = new ConstantSourceNode(context, { offset: 0 });
  for (const output of [microphone, agent, context.destination]) silence.connect(output);
  silence.start();
  const until = async (ms) => {
    while (context.currentTime * 1000 < ms) await new Promise((resolve) => setTimeout(resolve, 2));
  };
  const tone = (output, from, to) => {
    const oscillator = new OscillatorNode(context, { frequency: 700 });
    oscillator.connect(new GainNode(context, { gain: 0.3 })).connect(output);
    oscillator.start(from / 1000);
    oscillator.stop(to / 1000);
  };
  const reports = [];
  Object.assign(window, {
    context,
    microphone: microphone.stream,
    agent: agent.stream,
    send: (report) => reports.push(report),
    /** Times are milliseconds after the end of speech. */
    async play(meter, { speech = [[-500, 0]], answer, cueAt, cue }) {
      const origin = context.currentTime * 1000 + 1000;
      for (const [from, to] of speech) tone(microphone, origin + from, origin + to);
      tone(agent, origin + answer[0], origin + answer[1]);
      await until(origin + cueAt);
      meter.answerStarted(cue);
      await until(origin + answer[1]);
      await meter.answerFinished();
      return reports.pop();
    },
  });
}

test.beforeEach(async ({ page }) => {
  const bundle = await build({ entryPoints: ["kit/browser/index.ts"], bundle: true, globalName: "kit", write: false });
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end(`<script>${bundle.outputFiles[0].text}</script>`),
  ).listen(0, "127.0.0.1");
  closers.push(() => server.close());
  await once(server, "listening");
  await page.goto(`http://127.0.0.1:${server.address().port}`);
  await page.evaluate(stage);
});

const play = (page, script) => page.evaluate((script) => window.play(window.meter, script), script);
const expectNear = (actual, wanted, tolerance) =>
  expect(Math.abs(actual - wanted), `${actual} for ${wanted}`).toBeLessThanOrEqual(tolerance);

test("finds the wait in two streams, and reports none where it is in doubt", async ({ page }) => {
  await page.evaluate(async () => {
    const { kit, microphone, agent, send, context } = window;
    window.meter = await kit.measureStreams({ microphone, remote: agent, send, context });
  });
  const answered = (turn, speech) =>
    play(page, { speech, answer: [1000, 1400], cueAt: 850, cue: { turn, gapMs: 700 } });

  const plain = await answered("plain");
  expect(Object.keys(plain).sort()).toEqual(["bufferMs", "turn", "waitMs"]);
  expectNear(plain.waitMs, 1000, 25);
  expectNear(plain.bufferMs, 150, 80);
  expectNear(
    (
      await answered("cough", [
        [-500, 0],
        [500, 650],
      ])
    ).waitMs,
    1000,
    25,
  );
  expectNear(
    (
      await answered("speaks again", [
        [-500, 0],
        [700, 1200],
      ])
    ).waitMs,
    1000,
    25,
  );
  expect(await answered("never stopped", [[-500, 600]])).toEqual({
    turn: "never stopped",
    bufferMs: expect.any(Number),
  });
  const greeting = await play(page, { answer: [400, 800], cueAt: 300, cue: { turn: "greeting" } });
  expect(greeting).toEqual({ turn: "greeting", bufferMs: expect.any(Number) });
});

/** Carries UDP between two peers of the page, with a delay each way. It can drop every tenth audio packet. */
async function relay(ports, delayMs) {
  const sockets = [createSocket("udp4"), createSocket("udp4")];
  await Promise.all(sockets.map((socket) => once(socket.bind(0, "127.0.0.1"), "listening")));
  const line = { isLossy: false, ports: sockets.map((socket) => socket.address().port) };
  let [isOpen, audioPackets] = [true, 0];
  sockets.forEach((socket, to) =>
    socket.on("message", (packet) => {
      const isAudio = packet[0] >> 6 === 2 && (packet[1] < 200 || packet[1] > 207);
      if (isAudio && line.isLossy && ++audioPackets % 10 === 0) return;
      setTimeout(() => isOpen && sockets[1 - to].send(packet, ports[to], "127.0.0.1"), delayMs);
    }),
  );
  closers.push(() => {
    isOpen = false;
    for (const socket of sockets) socket.close();
  });
  return line;
}

test("reads a WebRTC line's delay and loss, answer by answer", async ({ page }) => {
  const ports = await page.evaluate(async () => {
    // With a microphone open, the browser offers its loopback address.
    await navigator.mediaDevices.getUserMedia({ audio: true });
    const [agent, client] = (window.peers = [new RTCPeerConnection(), new RTCPeerConnection()]);
    const loopbackPort = (peer) =>
      new Promise((resolve) =>
        peer.addEventListener("icecandidate", ({ candidate }) => {
          if (candidate?.address === "127.0.0.1" && candidate.protocol === "udp") resolve(candidate.port);
        }),
      );
    // The peers learn only the relay's addresses.
    const bare = ({ type, sdp }) => ({ type, sdp: sdp.replace(/a=candidate.*\r\n/g, "") });
    const ports = Promise.all(window.peers.map(loopbackPort));
    agent.addTrack(window.agent.getAudioTracks()[0]);
    await agent.setLocalDescription();
    await client.setRemoteDescription(bare(agent.localDescription));
    await client.setLocalDescription();
    await agent.setRemoteDescription(bare(client.localDescription));
    return ports;
  });
  const line = await relay(ports, 100);
  await page.evaluate(async (ports) => {
    const { kit, peers, microphone, send, context } = window;
    for (const [side, peer] of peers.entries()) {
      const candidate = `candidate:1 1 udp 2122260223 127.0.0.1 ${ports[1 - side]} typ host`;
      await peer.addIceCandidate({ candidate, sdpMLineIndex: 0 });
    }
    const [receiver] = peers[1].getReceivers();
    receiver.jitterBufferTarget = 200;
    const remote = new MediaStream([receiver.track]);
    window.speaker = Object.assign(new Audio(), { srcObject: remote });
    await window.speaker.play();
    window.meter = await kit.measureStreams({ microphone, remote, connection: peers[1], send, context });
  }, line.ports);
  const answered = (turn, end = 2500) => play(page, { answer: [500, end], cueAt: 600, cue: { turn, gapMs: 500 } });

  // The jitter buffer takes a few seconds to reach its target.
  await answered("warm-up");
  line.isLossy = true;
  const lossy = await answered("lossy", 3500);
  line.isLossy = false;
  const clean = await answered("clean");

  expectNear(lossy.packetLoss, 0.1, 0.02);
  expect(lossy.underruns).toBeGreaterThanOrEqual(5);
  expect(clean.packetLoss).toBe(0);
  expect(clean.underruns).toBeLessThan(lossy.underruns);
  expect(clean.jitterMs).toBeLessThan(50);
  expectNear(clean.rttMs, 225, 26);
  expectNear(clean.bufferMs, 200, 80);
  // The gap and the way from the agent are known. What is left is the codec's and the browser's own delay.
  expectNear(clean.waitMs - clean.bufferMs - 500 - 100, 40, 70);
});
