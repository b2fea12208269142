// Reads the chunks and results of OpenAI's, Anthropic's and Google's SDKs by their shape.
import type { Usage } from "./stage-facts.js";
import { amount, fieldsOf, type Fields } from "./values.js";

const RESPONSES_OUTPUT = /\.(output_text|text|refusal|output_audio|audio)\.delta$|_call_(arguments|input)\.done$/;
const ANTHROPIC_EVENT = /^(message|content_block)_(start|delta|stop)$|^ping$/;

const first = (list: unknown): Fields => fieldsOf(Array.isArray(list) ? list[0] : undefined);

/**
 * Whether the next stage can use a chunk: text, audio or a complete tool call. These providers open a stream with
 * chunks that hold none, long before the first token. A chunk of any other shape counts, unless it is an empty string.
 */
export function isUsable(chunk: unknown): boolean {
  if (typeof chunk !== "object") return chunk !== "";
  const { choices, candidates, usageMetadata, type, delta } = fieldsOf(chunk);
  if (Array.isArray(choices)) {
    const choice = first(choices);
    const { content, refusal, audio, tool_calls } = fieldsOf(choice.delta ?? choice.message);
    const endsToolCall = choice.finish_reason === "tool_calls" || (choice.finish_reason && tool_calls);
    return [content, refusal, audio, choice.text, endsToolCall].some(Boolean);
  }
  if (Array.isArray(candidates) || usageMetadata) {
    const { parts } = fieldsOf(first(candidates).content);
    return Array.isArray(parts) && parts.map(fieldsOf).some(isUsablePart);
  }
  if (typeof type !== "string") return true;
  if (type.startsWith("response.")) return RESPONSES_OUTPUT.test(type);
  if (!ANTHROPIC_EVENT.test(type)) return true;
  return Boolean(fieldsOf(delta).text) || fieldsOf(delta).stop_reason === "tool_use";
}

const isUsablePart = ({ text, thought, functionCall, inlineData }: Fields): boolean =>
  !thought && [text, functionCall, inlineData].some(Boolean);

/** OpenAI's Responses API reports a failure as an event, and its SDK does not throw. */
export const isFailure = (chunk: unknown): boolean => fieldsOf(chunk).type === "response.failed";

/** The usage that a chunk or a whole result states, in OpenTelemetry's terms. */
export function usageIn(chunk: unknown): Usage | undefined {
  const { usage, usageMetadata, response, message } = fieldsOf(chunk);
  if (usageMetadata) return geminiUsage(fieldsOf(usageMetadata));
  const stated = usage ?? fieldsOf(response).usage;
  if (stated) return tokenUsage(fieldsOf(stated));
  const opening = fieldsOf(message).usage;
  // Anthropic's first event has the input's count, and only a placeholder for the output's.
  return opening ? { ...tokenUsage(fieldsOf(opening)), outputTokens: undefined } : undefined;
}

function tokenUsage(usage: Fields): Usage {
  const input = fieldsOf(usage.prompt_tokens_details ?? usage.input_tokens_details ?? usage.input_token_details);
  const output = fieldsOf(usage.completion_tokens_details ?? usage.output_tokens_details);
  const inputTokens = amount(usage.prompt_tokens ?? usage.input_tokens);
  // Anthropic alone leaves the cache's tokens out of the input's.
  const [read, written] = [amount(usage.cache_read_input_tokens), amount(usage.cache_creation_input_tokens)];
  const isExclusive = inputTokens !== undefined && usage.prompt_tokens === undefined;
  const seconds = usage.type === "duration" ? amount(usage.seconds) : undefined;
  return {
    inputTokens: isExclusive ? inputTokens + (read ?? 0) + (written ?? 0) : inputTokens,
    cachedTokens: amount(input.cached_tokens) ?? read,
    outputTokens: amount(usage.completion_tokens ?? usage.output_tokens),
    reasoningTokens: amount(output.reasoning_tokens ?? output.thinking_tokens),
    audioInputTokens: amount(input.audio_tokens),
    audioOutputTokens: amount(output.audio_tokens),
    audioMs: seconds === undefined ? undefined : seconds * 1000,
  };
}

export function geminiUsage(usage: Fields): Usage {
  // Gemini leaves thoughts out of the output's count, and its own tools' results out of the input's.
  const [answer, thoughts] = [usage.candidatesTokenCount ?? usage.responseTokenCount, usage.thoughtsTokenCount].map(
    (count) => amount(count),
  );
  const prompt = amount(usage.promptTokenCount);
  return {
    inputTokens: prompt === undefined ? undefined : prompt + (amount(usage.toolUsePromptTokenCount) ?? 0),
    cachedTokens: amount(usage.cachedContentTokenCount),
    outputTokens: (answer ?? thoughts) === undefined ? undefined : (answer ?? 0) + (thoughts ?? 0),
    reasoningTokens: thoughts,
    audioInputTokens: countAudioTokens(usage.promptTokensDetails),
    cachedAudioTokens: countAudioTokens(usage.cacheTokensDetails),
    audioOutputTokens: countAudioTokens(usage.candidatesTokensDetails ?? usage.responseTokensDetails),
  };
}

/** Gemini lists only the modalities that were used. */
function countAudioTokens(details: unknown): number | undefined {
  if (!Array.isArray(details)) return undefined;
  const audio = details.map(fieldsOf).filter(({ modality }) => modality === "AUDIO");
  return audio.reduce((total, { tokenCount }) => total + (amount(tokenCount) ?? 0), 0);
}
