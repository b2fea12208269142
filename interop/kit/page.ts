import { measureStreams, type Cue } from "@turnscope/kit/browser";

/** The agent sends `{ cue: turn.cue() }` with an answer's first audio, and `{ done: true }` with its last. */
export async function measure(
  connection: RTCPeerConnection,
  channel: RTCDataChannel,
  microphone: MediaStream,
  remote: MediaStream,
): Promise<void> {
  const send = (report: object): void => channel.send(JSON.stringify({ report }));
  const meter = await measureStreams({ microphone, remote, connection, send });
  channel.addEventListener("message", ({ data }: MessageEvent<string>) => {
    const { cue, done } = JSON.parse(data) as { cue?: Cue; done?: true };
    if (cue) meter.answerStarted(cue);
    if (done) void meter.answerFinished();
  });
  channel.addEventListener("close", () => void meter.stop());
}
