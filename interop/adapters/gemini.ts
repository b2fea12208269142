import { Modality, type GoogleGenAI, type LiveServerMessage } from "@google/genai";
import type { Turnscope } from "@turnscope/kit";
import { traceGeminiLive, type AdapterOptions } from "@turnscope/kit/adapters";
import type { App } from "./your-app";

const model = "gemini-live-2.5-flash-preview";

export async function runAgent(
  ai: GoogleGenAI,
  app: App,
  turnscope: Turnscope,
  options?: AdapterOptions,
): Promise<void> {
  const trace = traceGeminiLive(turnscope, { model, ...options });
  const traced = <Message>(message: Message): Message => {
    trace.sent(message);
    return message;
  };
  const onmessage = (message: LiveServerMessage): void => {
    trace.received(message);
    if (message.serverContent?.interrupted) app.stopPlaying();
    for (const { inlineData } of message.serverContent?.modelTurn?.parts ?? []) {
      if (inlineData?.data) app.play(inlineData.data);
    }
    for (const { id, name } of message.toolCall?.functionCalls ?? []) {
      void app.runTool(name).then((output) => {
        // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- the SDK takes plain objects
        session.sendToolResponse(traced({ functionResponses: [{ id, name, response: { output } }] }));
      });
    }
  };

  const session = await ai.live.connect({
    model,
    config: { responseModalities: [Modality.AUDIO], inputAudioTranscription: {} },
    callbacks: { onmessage, onclose: ({ code }) => trace.closed(code) },
  });
  app.onMicrophone((data) => session.sendRealtimeInput(traced({ audio: { data, mimeType: "audio/pcm;rate=16000" } })));
  session.sendClientContent(traced({ turns: "Greet the caller." }));
}
