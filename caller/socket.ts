// Opens an agent's WebSocket. Its address and headers may hold secrets, so no error repeats them.
import { WebSocket } from "ws";
import { codeOf, messageOf } from "../lib/base/errors";
import type { Target } from "../lib/test-calls/target";

const CONNECT_TIMEOUT_MS = 10_000;

/** The agent could not be reached, or does not speak the protocol. */
export class LineError extends Error {
  constructor(
    /** A word such as ECONNREFUSED. */
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

export function connectionError(error: unknown): LineError {
  const [, status] = /^Unexpected server response: (\d+)/.exec(messageOf(error)) ?? [];
  if (status) return new LineError(`HTTP_${status}`, `The agent refused the WebSocket with HTTP status ${status}.`);
  const type = codeOf(error) ?? (messageOf(error).includes("timed out") ? "ETIMEDOUT" : "handshake_failed");
  return new LineError(type, `The connection to the agent failed (${type}).`);
}

export function withCallId(target: Target, callId: string): Target {
  const fill = (text: string): string => text.replaceAll("{callId}", callId);
  const fillValues = (record: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(record).map(([name, value]) => [name, fill(value)]));
  const headers = { "X-Turnscope-Call-Id": callId, ...fillValues(target.headers) };
  return { ...target, url: fill(target.url), headers, parameters: fillValues(target.parameters) };
}

export function openSocket({ url, protocol, headers, parameters = {} }: Target): WebSocket {
  const address = new URL(url);
  // Pipecat's protocol has no place for them.
  if (protocol === "pipecat")
    for (const [name, value] of Object.entries(parameters)) address.searchParams.set(name, value);
  return new WebSocket(address, { headers, handshakeTimeout: CONNECT_TIMEOUT_MS, perMessageDeflate: false });
}
