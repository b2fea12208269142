import { levelOf } from "../audio/pcm";
import { Client } from "../client/client";
import { STRATEGIES, type Dial, type PageSetup, type ToClient } from "../protocol";
import { find } from "./find";
import { SoundCard } from "./sound-card";
import { Transcript } from "./transcript";

/** The meter shows the 60 dB above this level. */
const METER_FLOOR = 30;
const MICROPHONE_PROBLEMS: Record<string, string> = {
  NotAllowedError: "The browser did not allow the microphone. Allow it for this page, and start again.",
  NotFoundError: "There is no microphone. Connect one, and start again.",
};

const [mode, strategy] = [find("[name=mode]", HTMLSelectElement), find("[name=strategy]", HTMLSelectElement)];
const [button, meter] = [find("button", HTMLButtonElement), find("meter", HTMLMeterElement)];
const [status, problem] = [find("#status", HTMLElement), find("#problem", HTMLElement)];

const setup = (await (await fetch("setup.json")).json()) as PageSetup;
const transcript = new Transcript(setup.dashboardUrl);
let hangUp: (() => void) | undefined;

mode.append(...setup.modes.map((name) => new Option(name)));
strategy.append(...STRATEGIES.map((name) => new Option(name)));
find("#dashboard", HTMLAnchorElement).href = setup.dashboardUrl;
find("#engines", HTMLElement).textContent = setup.models
  ? `It runs on ${setup.models.join(", ")}.`
  : "Its engines are simulated: it times your turns, but it cannot understand you, and it answers in a hum. " +
    "For real speech, run npm run talk:local.";
button.disabled = false;

find("form", HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  if (hangUp) return hangUp();
  [button.disabled, problem.textContent] = [true, ""];
  call()
    .catch((error: unknown) => {
      problem.textContent = error instanceof Error ? (MICROPHONE_PROBLEMS[error.name] ?? error.message) : String(error);
    })
    .finally(() => (button.disabled = false));
};

function showCall(endCall: (() => void) | undefined): void {
  hangUp = endCall;
  mode.disabled = strategy.disabled = endCall !== undefined;
  button.textContent = endCall ? "Hang up" : "Start the call";
  status.textContent = endCall ? "Listening. You can interrupt the agent." : "The call is over.";
  meter.value = 0;
}

async function call(): Promise<void> {
  const soundCard = await SoundCard.open();
  const query = new URLSearchParams({ mode: mode.value, strategy: strategy.value });
  const socket = new WebSocket(`ws://${location.host}/call?${query.toString()}`);
  socket.binaryType = "arraybuffer";
  const client = new Client(dialOver(socket), {
    now: () => performance.now(),
    play: (frame, at) => soundCard.play(frame, at),
    silence: () => soundCard.silence(),
    show: (message) => transcript.show(message),
  });
  let hasHungUp = false;
  socket.onclose = ({ reason }) => {
    soundCard.close();
    showCall(undefined);
    if (!hasHungUp) problem.textContent = reason || "The agent cannot be reached. Check that it is still running.";
  };
  socket.onopen = () =>
    soundCard.listen((frame, endedAt) => {
      client.send(frame, endedAt);
      if (hangUp) meter.value = 20 * Math.log10(Math.max(levelOf(frame) / METER_FLOOR, 1));
    });
  showCall(() => {
    hasHungUp = true;
    client.hangUp();
  });
}

function dialOver(socket: WebSocket): Dial {
  return (client) => {
    socket.onmessage = ({ data }: MessageEvent<ArrayBuffer | string>) =>
      client.receive(typeof data === "string" ? (JSON.parse(data) as ToClient) : new Int16Array(data));
    return {
      receive(message) {
        if (socket.readyState !== WebSocket.OPEN) return;
        socket.send(message instanceof Int16Array ? message.slice() : JSON.stringify(message));
      },
      close: () => socket.close(),
    };
  };
}
