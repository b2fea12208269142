// The events of OpenAI's Realtime server, at scripted times.
import { connect } from "node:net";
import OpenAI from "openai";
import { voice } from "./call-audio";
import type { ScriptedCall } from "./scripted-call";

export const SERVER_VAD = { type: "server_vad", prefix_padding_ms: 300, silence_duration_ms: 500 };

export function openAIScript(call: ScriptedCall, emit: (event: object) => void, { beta = false, ulaw = false } = {}) {
  const at = (ms: number, type: string, fields: object = {}) => call.at(ms, () => emit({ type, ...fields }));
  return {
    at,
    session(turn_detection: object | null = SERVER_VAD) {
      const settings = beta
        ? { input_audio_format: "pcm16", output_audio_format: "pcm16", voice: "alloy", turn_detection }
        : {
            audio: {
              input: { format: { type: "audio/pcm", rate: 24_000 }, turn_detection },
              output: { voice: "alloy" },
            },
          };
      emit({ type: "session.created", session: { model: "gpt-realtime", ...settings } });
    },
    /** `offsets` are those that the server reports, padding and silence included. */
    hears(item_id: string, startedAt: number, committedAt: number, offsets: [number, number]) {
      at(startedAt, "input_audio_buffer.speech_started", { item_id, audio_start_ms: offsets[0] });
      at(committedAt, "input_audio_buffer.speech_stopped", { item_id, audio_end_ms: offsets[1] });
      at(committedAt, "input_audio_buffer.committed", { item_id });
    },
    transcribes(ms: number, item_id: string, transcript: string) {
      at(ms, "conversation.item.input_audio_transcription.completed", { item_id, transcript });
    },
    response(id: string, createdAt: number, fields: object = {}) {
      at(createdAt, "response.created", { response: { id, conversation_id: "conv", ...fields } });
      const response = {
        /** Chunks of 200 ms, ten times faster than they play. */
        says(fromMs: number, audioMs: number) {
          const chunk = { response_id: id, item_id: `${id}-audio`, delta: voice(ulaw ? "ulaw" : "pcm24", 200) };
          for (let sent = 0; sent < audioMs; sent += 200)
            at(fromMs + sent / 10, beta ? "response.audio.delta" : "response.output_audio.delta", chunk);
          return response;
        },
        calls(ms: number, name: string) {
          const [item_id, call_id] = [`${id}-tool`, `${id}-call`];
          at(ms, "response.output_item.added", { response_id: id, item: { id: item_id, type: "function_call", name } });
          at(ms, "response.function_call_arguments.done", {
            response_id: id,
            item_id,
            call_id,
            ...(!beta && { name }),
          });
          return response;
        },
        done(ms: number, result: object = {}) {
          at(ms, "response.done", { response: { id, status: "completed", ...result } });
        },
      };
      return response;
    },
  };
}

/** Points one of the SDK's socket classes at a local server. It insists on wss, so it is handed a plain connection. */
export async function connectOpenAI(call: ScriptedCall, RealtimeWS, options = {}) {
  const { port, connected } = await call.listen();
  const client = new OpenAI({ apiKey: "test", baseURL: `http://127.0.0.1:${port}/v1` });
  const createConnection = () => connect(port, "127.0.0.1");
  const realtime = new RealtimeWS({ model: "gpt-realtime", options: { createConnection } }, client);
  const socket = await connected;
  const script = openAIScript(call, (event) => socket.send(JSON.stringify(event)), options);
  return { realtime, socket, script };
}
