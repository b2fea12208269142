// An OpenAI-compatible server that answers as the current step of a script says, and times each request itself.
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { ESPEAK_SAMPLE_RATE, runEspeak } from "../../caller/speech";
import type { PlannedStep } from "./plan";

const DELAYS_MS = { stt: 200, llm: 350, backup: 300, tts: 150 };
const TOKEN_MS = 15;
const FAILURE_MS = 50;
/** Of OpenAI's `pcm` format. */
const SPEECH_SAMPLE_RATE = 24_000;
const GREETING: PlannedStep = { name: "greeting", reply: "Hello there." };

type Provider = keyof typeof DELAYS_MS;
const PROVIDERS: Record<string, Provider> = {
  "/v1/audio/transcriptions": "stt",
  "/v1/chat/completions": "llm",
  "/backup/v1/chat/completions": "backup",
  "/v1/audio/speech": "tts",
};

/** Times are in epoch ms. */
export interface VendorRequest {
  provider: Provider;
  /** The index of the step, or -1 in the greeting. */
  step: number;
  receivedAt: number;
  /** The transcript, the first real token, the end of a tool call, or the first audio. */
  firstOutputAt?: number;
  endedAt?: number;
  outcome: "ok" | "failed" | "aborted";
  text?: string;
  tool?: string;
  traceparent?: string;
}

interface Pending {
  step: PlannedStep;
  entry: VendorRequest;
  response: ServerResponse;
  /** Resolves when the planted delay is over. */
  due: Promise<void>;
}

const speechSchema = z.object({ input: z.string() });

/** Linear interpolation, since the caller shares this process and a filter would hold up its frames. */
function upsample(samples: Int16Array, leadMs: number): Buffer {
  const ratio = ESPEAK_SAMPLE_RATE / SPEECH_SAMPLE_RATE;
  const [lead, length] = [(leadMs * SPEECH_SAMPLE_RATE) / 1000, Math.floor(samples.length / ratio)];
  const output = new Int16Array(lead + length);
  for (let position = 0; position < length; position++) {
    const before = Math.floor(position * ratio);
    const share = position * ratio - before;
    output[lead + position] = (samples[before] ?? 0) * (1 - share) + (samples[before + 1] ?? 0) * share;
  }
  return Buffer.from(output.buffer);
}

export class Vendor {
  readonly log: VendorRequest[] = [];
  readonly #steps: PlannedStep[];
  readonly #voiced = new Map<string, Int16Array>();
  #index = -1;
  #untranscribed: string[] = [];

  constructor(steps: PlannedStep[]) {
    this.#steps = steps;
  }

  beginStep(index: number): void {
    this.#index = index;
    this.#untranscribed = [];
  }

  /** Stands in for recognition: the next transcript holds the phrases spoken since the last. */
  hear(phrase: string): void {
    this.#untranscribed.push(phrase);
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const provider = PROVIDERS[request.url ?? ""];
    // A client may warm its connection by listing the models.
    if (!provider) return void response.writeHead(200, { "content-type": "application/json" }).end('{"data":[]}');

    const step = this.#steps[this.#index] ?? GREETING;
    const { delayMs = DELAYS_MS[provider], failures = 0 } = step[provider] ?? {};
    const fails = this.#requestsInStep().filter((earlier) => earlier.provider === provider).length < failures;
    const entry: VendorRequest = {
      provider,
      step: this.#index,
      receivedAt: Date.now(),
      outcome: "aborted",
      traceparent: request.headers.traceparent?.toString(),
    };
    this.log.push(entry);
    response.on("close", () => {
      entry.endedAt = Date.now();
      if (response.writableFinished) entry.outcome = fails ? "failed" : "ok";
    });

    const pending = { step, entry, response, due: sleep(fails ? FAILURE_MS : delayMs, undefined, { ref: false }) };
    const body = await buffer(request);
    if (fails) await this.#fail(pending);
    else if (provider === "stt") await this.#transcribe(pending);
    else if (provider === "tts") await this.#speak(pending, speechSchema.parse(JSON.parse(body.toString())).input);
    else await this.#complete(pending, provider);
  }

  #requestsInStep(): VendorRequest[] {
    return this.log.filter(({ step }) => step === this.#index);
  }

  async #fail({ response, due }: Pending): Promise<void> {
    await due;
    response.writeHead(500, { "content-type": "application/json" });
    response.end(JSON.stringify({ error: { message: "The server had an error.", type: "server_error" } }));
  }

  async #transcribe({ step, entry, response, due }: Pending): Promise<void> {
    entry.text = step.unintelligible ? "" : (step.transcript ?? this.#untranscribed.splice(0).join(" "));
    await due;
    if (response.destroyed) return;
    entry.firstOutputAt = Date.now();
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ text: entry.text, language: "english", segments: [] }));
  }

  async #complete({ step, entry, response, due }: Pending, provider: "llm" | "backup"): Promise<void> {
    const { tokenMs = TOKEN_MS, emptyFirstChunk } = step[provider] ?? {};
    const hasCalledTool = this.#requestsInStep().some(({ tool, outcome }) => tool && outcome === "ok");
    const tool = hasCalledTool ? undefined : step.tool;
    const id = `chatcmpl-${this.log.indexOf(entry)}`;
    const model = provider === "llm" ? "gpt-4o-mini" : "backup-model";
    const send = (fields: object): void => {
      const chunk = { id, object: "chat.completion.chunk", created: 0, model, choices: [], ...fields };
      response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    };

    let deltas: object[];
    if (tool) {
      entry.tool = tool.name;
      const call = { index: 0, id: `call_${id}`, type: "function", function: { name: tool.name, arguments: "" } };
      const rest = { index: 0, function: { arguments: JSON.stringify({ delay_ms: tool.delayMs }) } };
      deltas = [{ tool_calls: [call] }, { tool_calls: [rest] }];
    } else {
      entry.text = step.reply ?? "We are open until five.";
      deltas = entry.text.split(/(?= )/).map((content) => ({ content }));
    }

    response.writeHead(200, { "content-type": "text/event-stream" });
    if (emptyFirstChunk) send({ choices: [{ index: 0, delta: { role: "assistant", content: "" } }] });
    await due;
    for (const delta of deltas) {
      if (response.destroyed) return;
      entry.firstOutputAt ??= Date.now();
      send({ choices: [{ index: 0, delta: { role: "assistant", ...delta } }] });
      await sleep(tokenMs);
    }
    if (tool) entry.firstOutputAt = Date.now();
    send({ choices: [{ index: 0, delta: {}, finish_reason: tool ? "tool_calls" : "stop" }] });
    send({ usage: { prompt_tokens: 50, completion_tokens: deltas.length, total_tokens: 50 + deltas.length } });
    response.end("data: [DONE]\n\n");
  }

  async #speak({ step, entry, response, due }: Pending, text: string): Promise<void> {
    const { leadMs = 0, stallMs } = step.tts ?? {};
    entry.text = text;
    const samples = this.#voiced.get(text) ?? (await runEspeak(text, "en-gb+f3"));
    this.#voiced.set(text, samples);
    const audio = upsample(samples, leadMs);
    await due;
    if (response.destroyed) return;
    entry.firstOutputAt = Date.now();
    response.writeHead(200, { "content-type": "audio/pcm", "x-request-id": `speech-${this.log.indexOf(entry)}` });
    if (stallMs === undefined) return void response.end(audio);
    const secondBytes = SPEECH_SAMPLE_RATE * 2;
    response.write(audio.subarray(0, secondBytes));
    await sleep(stallMs);
    response.end(audio.subarray(secondBytes));
  }
}
