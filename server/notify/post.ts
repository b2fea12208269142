// One request to a receiver. Error texts are built only from fixed words and codes: a library's message can hold the
// address, and a reply can echo the request.
import http, { STATUS_CODES, type IncomingMessage } from "node:http";
import https from "node:https";
import { checkServerIdentity } from "node:tls";
import { codeOf } from "../../lib/base/errors";
import { VERSION } from "../../lib/base/version";
import { proxyAgentFor } from "./proxy";

export interface Post {
  url: string;
  headers?: Record<string, string>;
  /** Without one, it is a GET. */
  body?: string;
}

export interface Patience {
  timeoutMs: number;
  signal?: AbortSignal;
}

export interface Reply {
  /** Null when no reply came. */
  status: number | null;
  /** Null when the receiver accepted the request. */
  error: string | null;
  retryAfter?: string;
  /** False when it is certain that the receiver did not act on the request. */
  mayHaveArrived: boolean;
}

const NETWORK_ERRORS: Record<string, string> = {
  ECONNREFUSED: "The connection was refused",
  ECONNRESET: "The connection was closed before a reply",
  ENOTFOUND: "The host name was not found",
  EAI_AGAIN: "The host name could not be looked up",
  EHOSTUNREACH: "The host cannot be reached",
  ENETUNREACH: "The host cannot be reached",
  EPROTO: "The receiver does not speak TLS",
};

/** The replies that are worth repeating, which are Slack's. */
const KNOWN_REASON =
  /^(action_prohibited|channel_is_archived|channel_not_found|invalid_blocks|invalid_payload|invalid_token|no_active_hooks|no_service|no_team|posting_to_general_channel_denied|rate_limited|team_disabled)$/;
const LONGEST_REASON = 100;

/** Never rejects, and never follows a redirect. */
export async function post({ url, headers, body }: Post, { timeoutMs, signal }: Patience): Promise<Reply> {
  let [timedOut, sent] = [false, false];
  let agent: http.Agent | undefined;
  let request: http.ClientRequest | undefined;
  // Destroying a request does not end its wait for a proxy's tunnel.
  const over = new AbortController();
  const abort = (): void => over.abort();
  signal?.addEventListener("abort", abort);
  const timer = setTimeout(() => {
    timedOut = true;
    abort();
    request?.destroy(new Error("Timed out"));
  }, timeoutMs);
  try {
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const address = new URL(url);
      agent = proxyAgentFor(address, over.signal);
      request = (address.protocol === "https:" ? https : http).request(address, {
        method: body === undefined ? "GET" : "POST",
        agent,
        // In a tunnel, the agent would check an IP address's certificate against the proxy's name.
        checkServerIdentity: (_, certificate) =>
          checkServerIdentity(address.hostname.replace(/[[\]]/g, ""), certificate),
        signal,
        headers: {
          "user-agent": `Turnscope/${VERSION}`,
          ...headers,
          ...(body !== undefined && { "content-type": "application/json" }),
          // A kept connection can be closed by the receiver just as it is used.
          connection: "close",
        },
      });
      request.on("response", resolve).on("error", reject);
      request.end(body, () => (sent = true));
    });
    const status = response.statusCode ?? 0;
    if (status >= 200 && status < 300) return { status, error: null, mayHaveArrived: true };
    const reason = status >= 300 && status < 400 ? "redirects are not followed" : await knownReason(response);
    const answer = `${status} ${STATUS_CODES[status] ?? ""}`.trim();
    return {
      status,
      error: `The ${status === 407 ? "proxy" : "receiver"} answered ${answer}${reason && `: ${reason}`}.`,
      retryAfter: response.headers["retry-after"],
      mayHaveArrived: status >= 500,
    };
  } catch (error) {
    const text = timedOut ? `There was no reply within ${timeoutMs / 1000} s.` : networkError(error);
    return { status: null, error: agent ? `${text} It went by way of the proxy.` : text, mayHaveArrived: sent };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    request?.destroy();
    abort();
  }
}

function networkError(error: unknown): string {
  const code = /^[A-Z][A-Z\d_]{1,60}$/.exec(codeOf(error) ?? "")?.[0];
  if (code === undefined) return "The request failed.";
  if (code === "ABORT_ERR") return "There was no reply in time.";
  const words = /CERT|SIGNATURE/.test(code) ? "The receiver's certificate is not trusted" : NETWORK_ERRORS[code];
  return `${words ?? "The request failed"} (${code}).`;
}

async function knownReason(response: IncomingMessage): Promise<string> {
  let text = "";
  try {
    for await (const chunk of response) if ((text += String(chunk)).length > LONGEST_REASON) break;
  } catch {
    // The status says enough.
  }
  return KNOWN_REASON.exec(text.trim())?.[0] ?? "";
}
