import { InputError } from "../../lib/base/errors";
import type { Endpoint, Endpoints } from "../../pipeline/engines/openai";

export const ENGINE_NAMES = ["asr", "llm", "tts"] as const;
type EngineName = (typeof ENGINE_NAMES)[number];

export type EndpointOptions = Partial<Record<`${EngineName}${"Url" | "Model"}` | "ttsVoice", string>>;

/** Undefined if the flags name no real engine. Keys come only from variables, since others can read a command line. */
export function endpointsFrom(options: EndpointOptions, variables: NodeJS.ProcessEnv): Endpoints | undefined {
  const missing = ENGINE_NAMES.flatMap((name) => [
    ...(options[`${name}Url`] ? [] : [`--${name}-url`]),
    ...(options[`${name}Model`] ? [] : [`--${name}-model`]),
  ]);
  if (missing.length === 2 * ENGINE_NAMES.length && !options.ttsVoice) return undefined;
  if (missing.length > 0)
    throw new InputError(`Real engines need an address and a model for each stage. Missing: ${missing.join(", ")}.`);
  const endpoint = (name: EngineName): Endpoint => ({
    url: options[`${name}Url`] ?? "",
    model: options[`${name}Model`] ?? "",
    apiKey: variables[`TURNSCOPE_${name.toUpperCase()}_KEY`] || undefined,
  });
  return { asr: endpoint("asr"), llm: endpoint("llm"), tts: { ...endpoint("tts"), voice: options.ttsVoice } };
}
