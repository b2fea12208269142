import { APIStatusError, DEFAULT_API_CONNECT_OPTIONS, llm, shortuuid } from "@livekit/agents";
import type { Call, Turn } from "./call.js";
import { sleep } from "./clock.js";

const TOKEN_GAP_MS = 15;

type Request = Parameters<llm.LLM["chat"]>[0];

/** A language model that streams the current turn's script. */
export class ScriptedLLM extends llm.LLM {
  constructor(private readonly call: Call) {
    super();
  }

  label(): string {
    return "scripted.LLM";
  }

  override get model(): string {
    return "scripted-llm";
  }

  override get provider(): string {
    return "scripted";
  }

  chat(request: Request): llm.LLMStream {
    return new Stream(this, this.call.current, request);
  }
}

class Stream extends llm.LLMStream {
  private readonly requested = Date.now();
  private readonly id = shortuuid("request_");
  private hasFailed = false;

  constructor(
    owner: ScriptedLLM,
    private readonly turn: Turn,
    { chatCtx, toolCtx, connOptions = DEFAULT_API_CONNECT_OPTIONS }: Request,
  ) {
    super(owner, { chatCtx, toolCtx, connOptions });
  }

  protected async run(): Promise<void> {
    const { turn, id } = this;
    const { script } = turn;
    const { signal } = this.abortController;
    if (script.llmFailsAfterMs !== null && !this.hasFailed) {
      this.hasFailed = true;
      if (!(await sleep(script.llmFailsAfterMs, signal))) return;
      throw new APIStatusError({ message: "overloaded", options: { statusCode: 503, retryable: true } });
    }

    if (!(await sleep(script.llmMs, signal))) return;
    // A second request before any tool ran means that the first was discarded.
    if (!turn.tool) turn.llm = { start: this.requested, end: Date.now() };

    const tool = turn.tool ? null : script.tool;
    const words = (tool ? script.preamble : script.reply)?.split(" ") ?? [];
    for (const word of words) {
      this.queue.put({ id, delta: { role: "assistant", content: `${word} ` } });
      if (!(await sleep(TOKEN_GAP_MS, signal))) return;
    }
    if (tool) {
      const request = llm.FunctionCall.create({ callId: shortuuid("call_"), name: tool, args: "{}" });
      this.queue.put({ id, delta: { role: "assistant", toolCalls: [request] } });
    }

    const promptTokens = 20 * this.chatCtx.items.length;
    const completionTokens = words.length + (tool ? 1 : 0);
    const totalTokens = promptTokens + completionTokens;
    this.queue.put({ id, usage: { promptTokens, completionTokens, totalTokens, promptCachedTokens: 0 } });
  }
}
