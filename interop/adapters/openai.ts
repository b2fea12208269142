import type { Turnscope } from "@turnscope/kit";
import { traceOpenAIRealtime, type AdapterOptions } from "@turnscope/kit/adapters";
import type { OpenAIRealtimeWS } from "openai/realtime/ws";
import type { RealtimeClientEvent } from "openai/resources/realtime/realtime";
import type { App } from "./your-app";

export function runAgent(realtime: OpenAIRealtimeWS, app: App, turnscope: Turnscope, options?: AdapterOptions): void {
  const trace = traceOpenAIRealtime(turnscope, options);
  realtime.on("event", (event) => trace.received(event));
  realtime.socket.on("close", (code) => trace.closed(code));
  const send = (event: RealtimeClientEvent): void => {
    trace.sent(event);
    realtime.send(event);
  };

  // The rest is an ordinary agent, which sends everything through `send`.
  let item_id = "";
  realtime.on("session.created", () => {
    app.onMicrophone((audio) => send({ type: "input_audio_buffer.append", audio }));
    send({ type: "response.create" });
  });
  realtime.on("response.output_audio.delta", (event) => {
    item_id = event.item_id;
    app.play(event.delta);
  });
  realtime.on("input_audio_buffer.speech_started", () => {
    const audio_end_ms = app.stopPlaying();
    if (audio_end_ms) send({ type: "conversation.item.truncate", item_id, content_index: 0, audio_end_ms });
  });
  realtime.on("response.function_call_arguments.done", ({ call_id, name }) => {
    void app.runTool(name).then((output) => {
      send({ type: "conversation.item.create", item: { type: "function_call_output", call_id, output } });
      send({ type: "response.create" });
    });
  });
}
