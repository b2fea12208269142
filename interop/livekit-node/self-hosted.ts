import { LLM } from "@livekit/agents-plugin-openai";
import { context, propagation } from "@opentelemetry/api";
import OpenAI from "openai";

/** This runs inside LiveKit's span for the attempt. It needs the provider.register() of the tracing set-up. */
const tracedFetch: typeof fetch = (url, request) => {
  const headers = new Headers(request?.headers);
  propagation.inject(context.active(), headers, { set: (_, name, value) => headers.set(name, value) });
  return fetch(url, { ...request, headers });
};

export function selfHostedLLM(baseURL: string, model: string, apiKey = "none"): LLM {
  // LiveKit retries by itself.
  return new LLM({ model, client: new OpenAI({ baseURL, apiKey, fetch: tracedFetch, maxRetries: 0 }) });
}
