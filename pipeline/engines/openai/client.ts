import { setMaxListeners } from "node:events";
import type { StageOptions } from "@turnscope/kit";
import OpenAI, { type APIPromise } from "openai";
import type { EngineRequest } from "../engine";
import { watchingConnection } from "./connections";
import { validateEndpoint, type Endpoint } from "./endpoint";
import { failureOf, statusOf } from "./failure";

const CHECK_TIMEOUT_MS = 10_000;
/** For the response's headers. The SDK would wait ten minutes. */
const REQUEST_TIMEOUT_MS = 60_000;
/** Some servers have no list of models, and some keys may not read it. */
const STATUSES_WITHOUT_LIST = [403, 404, 405, 501];

/** The SDK, cut off from the OPENAI_* variables, which were not meant for this endpoint. */
class IsolatedSdk extends OpenAI {
  constructor({ url, apiKey }: Endpoint) {
    super({
      baseURL: url,
      // The SDK insists on a key. The header below decides what is sent.
      apiKey: "unused",
      adminAPIKey: null,
      organization: null,
      project: null,
      // A hidden retry would pass for a slow engine.
      maxRetries: 0,
      timeout: REQUEST_TIMEOUT_MS,
      logLevel: "off",
    });
    // Set afterwards, because the constructor mixes in OPENAI_CUSTOM_HEADERS.
    this._options.defaultHeaders = { Authorization: apiKey ? `Bearer ${apiKey}` : null };
  }
}

/** What the three kinds of request share: the key, tracing, cancellation and errors. */
export class EndpointClient {
  readonly about: StageOptions;
  readonly #sdk: OpenAI;

  constructor(
    private readonly role: string,
    readonly endpoint: Endpoint,
  ) {
    validateEndpoint(role, endpoint);
    this.#sdk = new IsolatedSdk(endpoint);
    this.about = { provider: new URL(endpoint.url).hostname, model: endpoint.model };
  }

  async send<Result>(
    { signal, stage }: EngineRequest,
    call: (sdk: OpenAI, options: OpenAI.RequestOptions) => APIPromise<Result>,
  ): Promise<Result> {
    // The SDK leaves a listener for each request, and one signal can cover every sentence of an answer.
    setMaxListeners(0, signal);
    const { data, response } = await watchingConnection(
      (headers) => call(this.#sdk, { signal, headers: { ...headers, ...stage.headers() } }).withResponse(),
      (newConnection) => stage.describe({ newConnection }),
    );
    const queueMs = /(?:^|,)\s*queue;dur=(\d+(?:\.\d+)?)/.exec(response.headers.get("server-timing") ?? "")?.[1];
    if (queueMs) stage.usage({ queueMs: Number(queueMs) });
    return data;
  }

  /** What to throw. After an abort it is the signal's reason: the SDK's own error would count as a failure. */
  failure(error: unknown, { signal }: EngineRequest): unknown {
    return signal.aborted ? signal.reason : failureOf(this.role, this.endpoint, error);
  }

  /** The model's name is not looked up, since many servers accept names that they do not list. */
  async problem(): Promise<Error | undefined> {
    try {
      const response = await this.#sdk.models.list({ timeout: CHECK_TIMEOUT_MS }).asResponse();
      await response.body?.cancel();
    } catch (error) {
      if (!STATUSES_WITHOUT_LIST.includes(statusOf(error) ?? 0)) return failureOf(this.role, this.endpoint, error);
    }
    return undefined;
  }
}
