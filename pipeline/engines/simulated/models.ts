import type { Clock } from "@turnscope/kit";
import type { Random } from "../../random";
import { sleep } from "../../time";
import type { LanguageModel, ModelOutput, Prompt } from "../engine";
import type { BatchingServer } from "./batching-server";
import { tokensIn } from "./prefix-cache";
import { FALLBACK_ANSWER, topicOf } from "./script";

export const MODEL = "llm-8b";
/** A tool call is written out token by token before any of it can be used. */
const TOOL_CALL_TOKENS = 4;
const HANG_MS = 60_000;

export const promptText = (messages: Prompt["messages"]): string =>
  messages.map(({ role, content }) => `<${role}>${content}`).join("");

/** What the model will write, a token at a time. Null is a token that gives no output yet. */
function tokensFor({ messages }: Prompt): (ModelOutput | null)[] {
  const asked = messages.findLastIndex(({ role }) => role === "user");
  const topic = topicOf(messages[asked]?.content ?? "");
  const tool = messages.slice(asked).some(({ role }) => role === "tool") ? undefined : topic?.tool;
  const text = tool ? (tool.filler ?? "") : (topic?.answer ?? FALLBACK_ANSWER);
  const tokens = (text.match(/ ?([a-z]{1,5}|[^a-z ])/gi) ?? []).map((token) => ({ text: token }));
  if (!tool) return tokens;
  const toolCall = { id: `call-${messages.length}`, name: tool.name, arguments: "{}" };
  return [...tokens, ...Array<null>(TOOL_CALL_TOKENS - 1).fill(null), { toolCall }];
}

/** The team's own model, on the batching server. While it is down, a request hangs or fails. */
export function selfHostedModel(
  server: BatchingServer,
  { clock, random, isDown }: { clock: Clock; random: Random; isDown: () => boolean },
): LanguageModel {
  return {
    about: { provider: "simulated-vllm", model: MODEL, gpu: "simulated", quantisation: "fp8" },
    async *generate(prompt, { signal, stage }) {
      // The network and the tokeniser.
      await sleep(clock, random.around(30, 0.3), signal);
      if (isDown()) {
        if (random.chance(0.7)) await sleep(clock, HANG_MS, signal);
        throw new Error("The simulated model is down");
      }
      const tokens = tokensFor(prompt);
      const request = {
        prompt: promptText(prompt.messages),
        outputTokens: tokens.length,
        traceparent: stage.headers().traceparent,
      };
      for await (const { promptTokens, cachedTokens, outputTokens } of server.generate(request, signal)) {
        stage.usage({ inputTokens: promptTokens, cachedTokens, outputTokens });
        const token = tokens.shift();
        if (token) yield token;
      }
    },
  };
}

/** A hosted API to fall back on. It reports no queue, and sheds some requests when everyone turns to it. */
export function hostedModel(clock: Clock, random: Random): LanguageModel {
  let isConnected = false;
  return {
    about: { provider: "simulated-hosted", model: "llm-large" },
    async *generate(prompt, { signal, stage }) {
      stage.describe({ newConnection: !isConnected });
      await sleep(clock, random.around(isConnected ? 380 : 520, 0.3), signal);
      isConnected = true;
      if (random.chance(0.2)) throw new Error("The simulated fallback is overloaded");
      const tokens = tokensFor(prompt);
      for (const token of tokens) {
        if (token) yield token;
        await sleep(clock, random.around(14, 0.3), signal);
      }
      stage.usage({ inputTokens: tokensIn(promptText(prompt.messages)), outputTokens: tokens.length });
    },
  };
}
