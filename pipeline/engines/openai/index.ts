// Real engines: any endpoints that speak OpenAI's API for transcription, chat and speech.
import type { CascadeEngines } from "../engine";
import { chatModel } from "./chat";
import { EndpointClient } from "./client";
import type { Endpoint } from "./endpoint";
import { synthesiser } from "./speech";
import { recogniser } from "./transcription";

export type { Endpoint } from "./endpoint";

export interface Endpoints {
  asr: Endpoint;
  llm: Endpoint;
  tts: Endpoint;
  fallbackLlm?: Endpoint;
}

const clientsOf = ({ asr, llm, tts, fallbackLlm }: Endpoints) => ({
  asr: new EndpointClient("transcription", asr),
  llm: new EndpointClient("chat", llm),
  tts: new EndpointClient("speech", tts),
  fallbackLlm: fallbackLlm && new EndpointClient("fallback chat", fallbackLlm),
});

export function openAiEngines(endpoints: Endpoints): CascadeEngines {
  const { asr, llm, tts, fallbackLlm } = clientsOf(endpoints);
  return {
    asr: recogniser(asr),
    llm: chatModel(llm),
    tts: synthesiser(tts),
    fallbackLlm: fallbackLlm && chatModel(fallbackLlm),
  };
}

/** Rejects with one line for each endpoint that cannot be reached, or that refuses its key. */
export async function checkEndpoints(endpoints: Endpoints): Promise<void> {
  const problems = await Promise.all(Object.values(clientsOf(endpoints)).map(async (client) => client?.problem()));
  const lines = problems.flatMap((problem) => problem?.message ?? []);
  if (lines.length > 0) throw new Error(lines.join("\n"));
}
