// The messages of Gemini's Live server, at scripted times.
import { GoogleGenAI } from "@google/genai";
import { voice } from "./call-audio";
import type { ScriptedCall } from "./scripted-call";

export function geminiScript(call: ScriptedCall, emit: (message: object) => void) {
  const at = (ms: number, message: object) => call.at(ms, () => emit(message));
  const content = (ms: number, serverContent: object) => at(ms, { serverContent });
  return {
    at,
    content,
    /** Chunks of 200 ms, ten times faster than they play. */
    says(fromMs: number, audioMs: number) {
      const parts = [{ inlineData: { mimeType: "audio/pcm;rate=24000", data: voice("pcm24", 200) } }];
      for (let sent = 0; sent < audioMs; sent += 200) content(fromMs + sent / 10, { modelTurn: { parts } });
    },
    calls: (ms: number, id: string, name: string) => at(ms, { toolCall: { functionCalls: [{ id, name, args: {} }] } }),
    completes: (ms: number, usageMetadata?: object) => at(ms, { serverContent: { turnComplete: true }, usageMetadata }),
    transcribes: (ms: number, text: string) => content(ms, { inputTranscription: { text } }),
    interrupts(ms: number) {
      content(ms, { interrupted: true });
      content(ms, { turnComplete: true });
    },
  };
}

/** A client of the SDK that points at a local server. */
export async function localGemini(call: ScriptedCall) {
  const { port, connected } = await call.listen();
  const ai = new GoogleGenAI({ vertexai: false, apiKey: "test", httpOptions: { baseUrl: `http://127.0.0.1:${port}` } });
  const accepted = connected.then((socket) => {
    const emit = (message: object) => socket.send(Buffer.from(JSON.stringify(message)));
    socket.once("message", () => emit({ setupComplete: {} }));
    return { socket, script: geminiScript(call, emit) };
  });
  return { ai, accepted };
}
