import type { Usage } from "@turnscope/kit";
import type OpenAI from "openai";
import { z } from "zod";
import type { EngineRequest, LanguageModel, Message, ModelOutput, Prompt, ToolCall } from "../engine";
import type { EndpointClient } from "./client";

// Looser than the SDK's types, because compatible servers leave out fields, or send null for them.
const count = z.number().nullish();
const text = z.string().nullish();
const fragmentSchema = z.object({
  index: count,
  id: text,
  function: z.object({ name: text, arguments: text }).nullish(),
});
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
  completion_tokens_details: z.object({ reasoning_tokens: count }).nullish(),
});
const choiceSchema = z.object({
  delta: z.object({ content: text, refusal: text, tool_calls: z.array(fragmentSchema).nullish() }).nullish(),
  finish_reason: text,
});
const chunkSchema = z.object({ choices: z.array(choiceSchema).nullish(), usage: usageSchema.nullish() });

type Draft = ToolCall & { index: number };

export const chatModel = (client: EndpointClient): LanguageModel => ({
  about: client.about,
  async *generate(prompt, request) {
    try {
      const chunks = await client.send(request, (sdk, options) =>
        sdk.chat.completions.create(bodyOf(client.endpoint.model, prompt), options),
      );
      yield* outputsOf(chunks, request);
    } catch (error) {
      throw client.failure(error, request);
    }
  },
});

async function* outputsOf(chunks: AsyncIterable<unknown>, request: EngineRequest): AsyncGenerator<ModelOutput> {
  const drafts: Draft[] = [];
  let isFinished = false;
  for await (const chunk of chunks) {
    request.signal.throwIfAborted();
    const { choices, usage } = chunkSchema.parse(chunk);
    if (usage) request.stage.usage(usageOf(usage));
    const { delta, finish_reason: finishReason } = choices?.[0] ?? {};
    const words = delta?.content || delta?.refusal;
    if (words) yield { text: words };
    for (const fragment of delta?.tool_calls ?? []) addFragment(drafts, fragment);
    if (!finishReason) continue;
    isFinished = true;
    if (finishReason === "length" && drafts.length > 0) throw new Error("the token limit cut a tool call short");
    for (const { id, name, arguments: json } of drafts.splice(0)) {
      yield { toolCall: { id, name, arguments: json || "{}" } };
    }
  }
  // The SDK ends an aborted stream as if it were complete.
  request.signal.throwIfAborted();
  if (!isFinished) throw new Error("the stream ended before the answer did");
}

function addFragment(drafts: Draft[], fragment: z.infer<typeof fragmentSchema>): void {
  const index = fragment.index ?? 0;
  let draft = drafts.findLast((candidate) => candidate.index === index);
  // Some servers number every call 0, and only the id tells them apart.
  if (!draft || (fragment.id && fragment.id !== draft.id)) {
    draft = { index, id: fragment.id || `call_${drafts.length}`, name: "", arguments: "" };
    drafts.push(draft);
  }
  draft.name ||= fragment.function?.name ?? "";
  draft.arguments += fragment.function?.arguments ?? "";
}

const usageOf = (usage: z.infer<typeof usageSchema>): Usage => ({
  inputTokens: usage.prompt_tokens ?? undefined,
  cachedTokens: usage.prompt_tokens_details?.cached_tokens ?? undefined,
  outputTokens: usage.completion_tokens ?? undefined,
  reasoningTokens: usage.completion_tokens_details?.reasoning_tokens ?? undefined,
});

const bodyOf = (model: string, { messages, tools }: Prompt): OpenAI.ChatCompletionCreateParamsStreaming => ({
  model,
  messages: messages.map(messageOf),
  // OpenAI refuses an empty list.
  tools:
    tools.length > 0
      ? tools.map(({ name, description, parameters }) => ({
          type: "function",
          function: { name, description, parameters },
        }))
      : undefined,
  stream: true,
  stream_options: { include_usage: true },
});

function messageOf(message: Message): OpenAI.ChatCompletionMessageParam {
  const { content } = message;
  if (message.role === "tool") return { role: "tool", content, tool_call_id: message.toolCallId };
  if (message.role !== "assistant" || !message.toolCalls?.length) return { role: message.role, content };
  return {
    role: "assistant",
    content: content || null,
    tool_calls: message.toolCalls.map(({ id, name, arguments: json }) => ({
      id,
      type: "function",
      function: { name, arguments: json },
    })),
  };
}
