// Asks a hosted platform's API, and fetches its recordings.
import { once } from "node:events";
import { request as httpRequest, type Agent, type IncomingMessage } from "node:http";
import { request as httpsRequest } from "node:https";
import { setTimeout as sleep } from "node:timers/promises";
import { MINUTE_MS } from "../../lib/base/duration";
import { codeOf, InputError, messageOf } from "../../lib/base/errors";
import { LIMITS, MIB } from "../../lib/limits";
import { platformOf } from "../../lib/platforms";
import type { CallReport } from "../../lib/platforms/call-report";
import type { ApiRequest, ListedCall, Platform } from "../../lib/platforms/platform";
import type { PlatformSettings } from "../../lib/platforms/settings";

const MOST_ATTEMPTS = 8;
const MOST_REDIRECTS = 5;
const LONGEST_WAIT_MS = 5 * MINUTE_MS;
const TIMEOUT_MS = 2 * MINUTE_MS;
const MOST_RECORDING_BYTES = 256 * MIB;

export interface Surroundings {
  agentFor: (url: URL, signal: AbortSignal) => Agent | undefined;
  stopping: AbortSignal;
  onWait?: (ms: number) => void;
}

interface Reply {
  status: number;
  headers: IncomingMessage["headers"];
  body: Buffer;
}

/** A fault of one call's, which is no reason to stop fetching the others. */
export class CallError extends InputError {}

/** Retry-After is in seconds, or a date. */
function waitAskedFor({ headers }: Reply): number | undefined {
  const asked = headers["retry-after"] ?? "";
  const ms = /^[\d.]+$/.test(asked) ? 1000 * Number(asked) : Date.parse(asked) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(ms, 0);
}

export class PlatformClient {
  readonly platform: Platform;
  readonly #base: string;

  constructor(
    readonly settings: PlatformSettings,
    private readonly around: Surroundings,
  ) {
    this.platform = platformOf(settings.type);
    this.#base = (settings.url ?? this.platform.api.url).replace(/\/+$/, "");
  }

  /** The calls that began in a range, newest first, a page at a time. */
  async *pages(fromMs: number, toMs: number): AsyncGenerator<ListedCall[]> {
    const { api } = this.platform;
    const { agents } = this.settings;
    const [cursors, seen] = [new Set<string | undefined>(), new Set<string>()];
    for (let cursor: string | undefined; !cursors.has(cursor);) {
      cursors.add(cursor);
      const page = api.readPage(await this.#ask(api.list(fromMs, toMs, cursor)));
      yield page.calls.filter(({ id, agentId }) => !seen.has(id) && (!agents || agents.includes(agentId ?? "")));
      for (const { id } of page.calls) seen.add(id);
      // Where the cursor is a time, the last page gives it again.
      cursor = page.cursor;
    }
  }

  async report({ id, call }: ListedCall): Promise<CallReport | null> {
    const whole = call ?? (await this.#ask(this.platform.api.get(id), id));
    try {
      return this.platform.translate(whole);
    } catch (error) {
      throw error instanceof InputError ? new CallError(`Call ${id}: ${error.message}`) : error;
    }
  }

  /** Null if the call has none. A report could name any address, so each on the way must be an allowed one. */
  async recording({ id, recordingUrl }: CallReport): Promise<Buffer | null> {
    if (!recordingUrl) return null;
    const viaApi = this.settings.apiKey === undefined ? undefined : this.platform.api.recording?.(id);
    let url = viaApi ? this.#base + viaApi.path : recordingUrl;
    for (let hop = 0; hop <= MOST_REDIRECTS && URL.canParse(url); hop++) {
      const [address, isApi] = [new URL(url), viaApi !== undefined && hop === 0];
      if (!isApi && !this.#isAllowed(address))
        throw new CallError(`It is at ${address.host}, which recordingHosts does not list.`);
      const { status, headers, body } = await this.#retrying(
        address,
        isApi ? this.#credentials : {},
        MOST_RECORDING_BYTES,
      );
      if (status === 200) return body;
      if (status < 300 || status >= 400 || !headers.location)
        throw new CallError(`${address.host} answered ${status}.`);
      url = URL.canParse(headers.location, url) ? new URL(headers.location, url).href : "";
    }
    throw new CallError("Its address leads nowhere.");
  }

  get #credentials(): Record<string, string> {
    return this.platform.api.headers(this.settings.apiKey ?? "");
  }

  #isAllowed({ protocol, host, hostname }: URL): boolean {
    const matches = (allowed: string): boolean => {
      const name = allowed.includes(":") ? host : hostname;
      return allowed.startsWith("*.") ? name.endsWith(allowed.slice(1)) : name === allowed;
    };
    return /^https?:$/.test(protocol) && this.settings.recordingHosts.some((allowed) => matches(allowed.toLowerCase()));
  }

  async #ask({ path, query = {}, body }: ApiRequest, callId?: string): Promise<unknown> {
    const url = new URL(this.#base + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const headers = { ...this.#credentials, ...(body && { "content-type": "application/json" }) };
    const reply = await this.#retrying(url, headers, LIMITS.requestBytes, body && JSON.stringify(body));
    const answered = `${this.platform.label} answered ${reply.status} at ${url.origin}${url.pathname}`;
    if (reply.status === 404 && callId !== undefined) throw new CallError(`Call ${callId}: ${answered}.`);
    // A reply's own words are not repeated, since they may quote the key.
    const advice = {
      400: ". It may not keep calls that old",
      401: ". Check the apiKey",
      403: ". Check what the apiKey may read",
    };
    if (reply.status !== 200)
      throw new InputError(`${answered}${new Map(Object.entries(advice)).get(String(reply.status)) ?? ""}.`);
    try {
      return JSON.parse(reply.body.toString());
    } catch {
      throw new InputError(`${answered}, but not in JSON.`);
    }
  }

  async #retrying(url: URL, headers: Record<string, string>, mostBytes: number, body?: string): Promise<Reply> {
    const { stopping, onWait } = this.around;
    for (let attempt = 1; ; attempt++) {
      const reply = await this.#send(url, headers, mostBytes, body).catch((error: unknown) => {
        if (error instanceof InputError || stopping.aborted) throw error;
        if (attempt >= 3) throw new InputError(`Cannot reach ${url.origin} (${codeOf(error) ?? messageOf(error)}).`);
      });
      const mayPass = !reply || (reply.status === 429 ? attempt < MOST_ATTEMPTS : reply.status >= 500 && attempt < 3);
      if (reply && !mayPass) return reply;
      const waitMs = Math.min((reply && waitAskedFor(reply)) ?? 500 * 2 ** attempt, LONGEST_WAIT_MS);
      onWait?.(waitMs);
      await sleep(waitMs, undefined, { signal: stopping });
    }
  }

  async #send(url: URL, headers: Record<string, string>, mostBytes: number, body?: string): Promise<Reply> {
    const signal = AbortSignal.any([this.around.stopping, AbortSignal.timeout(TIMEOUT_MS)]);
    const options = { method: body ? "POST" : "GET", headers, signal, agent: this.around.agentFor(url, signal) };
    const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(url, options).end(body);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > mostBytes) throw new CallError(`${url.host} sent over ${mostBytes / MIB} MiB.`);
      chunks.push(chunk);
    }
    return { status: response.statusCode ?? 0, headers: response.headers, body: Buffer.concat(chunks) };
  }
}
