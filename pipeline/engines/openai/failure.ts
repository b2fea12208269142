import { APIConnectionError, APIConnectionTimeoutError, APIError } from "openai";
import type { Endpoint } from "./endpoint";

const MAX_DETAIL_CHARACTERS = 200;

/** A failed request in plain words. Its name becomes the span's error type. */
export function failureOf(role: string, endpoint: Endpoint, error: unknown): Error {
  const [name, what, detail] = diagnose(endpoint, error);
  // Servers quote the key back, which is also why the SDK's error is not kept as the cause.
  const redacted = endpoint.apiKey ? detail?.replaceAll(endpoint.apiKey, "[key]") : detail;
  const ending = redacted ? `: ${redacted.replace(/\s+/g, " ").slice(0, MAX_DETAIL_CHARACTERS)}` : ".";
  return Object.assign(new Error(`The ${role} endpoint at ${endpoint.url} ${what}${ending}`), { name });
}

export const statusOf = (error: unknown): number | undefined =>
  error instanceof APIError && typeof error.status === "number" ? error.status : undefined;

function diagnose({ model, apiKey }: Endpoint, error: unknown): [name: string, what: string, detail?: string] {
  if (error instanceof APIConnectionTimeoutError) return ["Timeout", "did not answer in time"];
  if (error instanceof APIConnectionError) return ["Unreachable", "cannot be reached", rootCause(error)];
  const status = statusOf(error);
  if (status === undefined) return ["BadResponse", "gave a broken answer", rootCause(error)];
  // No detail, because OpenAI's shows both ends of the key.
  if (status === 401) return ["Unauthorised", apiKey ? "refused the key (401)" : "needs a key (401)"];
  const detail = rootCause(error).replace(/^\d+ (status code \(no body\))?/, "");
  if (status === 404 && /model/i.test(detail)) return ["UnknownModel", `has no model "${model}" (404)`, detail];
  if (status === 404) return ["Http404", "has no such route (404). Check that the URL ends in /v1"];
  return [`Http${status}`, `answered ${status}`, detail];
}

/** Node's fetch says only "fetch failed", and keeps the reason further down. */
function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  const inner: unknown = error instanceof AggregateError ? error.errors[0] : error.cause;
  return inner ? rootCause(inner) : error.message;
}
