// One request for an engine's metrics page. Errors say why in words, and never hold the URL's secrets or the token.
import { get as httpGet, STATUS_CODES, type IncomingMessage, type RequestOptions } from "node:http";
import { get as httpsGet } from "node:https";
import { isIP, type LookupFunction } from "node:net";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import { codeOf, messageOf } from "../../lib/base/errors";

/** Applied after unzipping too. */
export const MAX_DUMP_BYTES = 16 * 2 ** 20;
const TOO_LARGE = `Its page is over ${MAX_DUMP_BYTES / 2 ** 20} MiB.`;
const MAX_REDIRECTS = 3;

export interface Target {
  url: URL;
  /** Connect here. The Host header and the name that TLS checks stay those of the URL. */
  address?: string;
  token?: string;
  timeoutMs: number;
}

const STATUS_ADVICE: Record<number, string> = {
  401: "Check the engine's token.",
  403: "Check the engine's token.",
  404: "Check the url's path. SGLang needs --enable-metrics.",
  501: "llama.cpp needs --metrics.",
};
const NETWORK_FAULTS: Record<string, string> = {
  ECONNREFUSED: "The connection was refused.",
  ECONNRESET: "The connection was closed before the answer was complete.",
  ENOTFOUND: "Its host name was not found in DNS.",
  EAI_AGAIN: "DNS did not answer.",
  EHOSTUNREACH: "Its host cannot be reached.",
  EPROTO: "The TLS handshake failed. Check whether the url should start with http://.",
  ERR_BUFFER_TOO_LARGE: TOO_LARGE,
};

export const explainFault = (error: unknown): string =>
  NETWORK_FAULTS[codeOf(error) ?? ""] ??
  `${(messageOf(error) || codeOf(error) || "It failed").trim().replace(/\.$/, "")}.`;

export async function scrape(target: Target, stopped: AbortSignal): Promise<string> {
  const request = new AbortController();
  const abort = (): void => request.abort();
  const timer = setTimeout(abort, target.timeoutMs);
  stopped.addEventListener("abort", abort);
  try {
    return await textOf(await follow(target, request.signal));
  } catch (error) {
    const timedOut = `It timed out after ${target.timeoutMs / 1000} s.`;
    throw new Error(request.signal.aborted ? timedOut : explainFault(error), { cause: error });
  } finally {
    clearTimeout(timer);
    stopped.removeEventListener("abort", abort);
  }
}

/** Some releases of vLLM redirect /metrics to /metrics/. A redirect to another origin would take the token along. */
async function follow({ url, address, token }: Target, signal: AbortSignal): Promise<IncomingMessage> {
  const options: RequestOptions = {
    signal,
    // A kept connection would be found by the host's name, and so lead to another replica.
    agent: false,
    lookup: address === undefined ? undefined : always(address),
    headers: {
      accept: "text/plain;version=0.0.4, */*;q=0.1",
      "accept-encoding": "gzip",
      "user-agent": "turnscope",
      ...(token === undefined ? {} : { authorization: `Bearer ${token}` }),
    },
  };
  for (let place = url, redirects = 0; redirects <= MAX_REDIRECTS; redirects += 1) {
    const reply = await new Promise<IncomingMessage>((resolve, reject) =>
      (url.protocol === "https:" ? httpsGet : httpGet)(place, options, resolve).on("error", reject),
    );
    const { statusCode = 0, headers } = reply;
    if (statusCode === 200) return reply;
    reply.destroy();
    if (Math.floor(statusCode / 100) !== 3 || !headers.location || !URL.canParse(headers.location, place.href)) {
      const status = `${statusCode} ${STATUS_CODES[statusCode] ?? ""}`.trim();
      throw new Error(`It answered HTTP ${status}. ${STATUS_ADVICE[statusCode] ?? ""}`);
    }
    place = Object.assign(new URL(headers.location, place), { username: url.username, password: url.password });
    if (place.origin !== url.origin) {
      throw new Error(`It redirects to ${place.origin}, which is not followed. Set the url to the final address.`);
    }
  }
  throw new Error("It redirects in a loop.");
}

const always =
  (address: string): LookupFunction =>
  (_name, { all }, found) =>
    // Never in the same tick: the socket has no listener for errors yet.
    setImmediate(() => (all ? found(null, [{ address, family: isIP(address) }]) : found(null, address, isIP(address))));

async function textOf(reply: IncomingMessage): Promise<string> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of reply as AsyncIterable<Buffer>) {
    bytes += piece.length;
    if (bytes > MAX_DUMP_BYTES) throw new Error(TOO_LARGE);
    pieces.push(piece);
  }
  const body = Buffer.concat(pieces);
  const isZipped = body.toString("hex", 0, 2) === "1f8b" || reply.headers["content-encoding"] === "deflate";
  if (!isZipped) return body.toString();
  try {
    return (await promisify(unzip)(body, { maxOutputLength: MAX_DUMP_BYTES })).toString();
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_") ? new Error(`Its page cannot be unzipped: ${messageOf(error)}`) : error;
  }
}
