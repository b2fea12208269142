// Made-up reports in each hosted platform's own shape, and local servers that stand for their APIs.
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { sign } from "retell-sdk/lib/webhook_auth";

export const SECRET = "a-secret-of-the-webhook";
export const CALLER = "+442079460958";
/** It stands for all that was said, and for prompts and keys. */
export const SAID = "my card is 4242";

/** The user speaks from 4 to 6 s, and again every 10 s. Each answer lasts 3 s. */
const momentsOf = (waitsMs: number[]) =>
  waitsMs.map((waitMs, place) => ({
    waitMs,
    from: 4000 + 10_000 * place,
    to: 6000 + 10_000 * place,
    answer: 6000 + 10_000 * place + waitMs,
  }));
const lengthOf = (waitsMs: number[]) => 3000 + 10_000 * waitsMs.length;

export function vapiCall(id: string, startMs: number, waitsMs: number[]) {
  const entry = (role, from, to) => ({ role, message: SAID, time: startMs + from, endTime: startMs + to });
  const turnLatencies = waitsMs.map((ms) => ({
    turnLatency: ms,
    endpointingLatency: 100,
    transcriberLatency: 0,
    modelLatency: ms - 320,
    voiceLatency: 200,
  }));
  const messages = momentsOf(waitsMs).flatMap(({ from, to, answer }) => [
    entry("user", from, to),
    entry("bot", answer + 150, answer + 3000),
  ]);
  return {
    ...{ id, orgId: "org", assistantId: "assistant", status: "ended", endedReason: "customer-ended-call", cost: 0.25 },
    ...{ createdAt: new Date(startMs).toISOString(), startedAt: new Date(startMs).toISOString() },
    endedAt: new Date(startMs + lengthOf(waitsMs)).toISOString(),
    customer: { number: CALLER },
    costs: [{ type: "model", model: { provider: "openai", model: "gpt-4o" } }],
    artifact: {
      transcript: SAID,
      messages: [{ role: "system", message: SAID, time: startMs }, entry("bot", 500, 2500), ...messages],
      performanceMetrics: { turnLatencies },
    },
  };
}

export function vapiEvent({ id, assistantId, ...call }: ReturnType<typeof vapiCall>) {
  const assistant = { name: "Front desk", model: { messages: [SAID] }, credentials: [{ apiKey: SAID }] };
  return {
    message: {
      ...call,
      status: undefined,
      type: "end-of-call-report",
      assistant,
      call: { id, assistantId, status: "queued", cost: 0 },
    },
  };
}

export function retellCall(id: string, startMs: number, waitsMs: number[]) {
  const entry = (role, from, to, response_id?) => ({
    role,
    content: SAID,
    words: [{ word: SAID, start: from / 1000, end: to / 1000 }],
    metadata: { response_id },
  });
  const spoken = momentsOf(waitsMs).flatMap(({ from, to, answer }, place) => [
    entry("user", from, to - 50),
    entry("agent", answer, answer + 3000, place + 2),
  ]);
  return {
    ...{ call_id: id, agent_id: "agent", agent_version: 3, call_status: "ended", disconnection_reason: "user_hangup" },
    ...{
      start_timestamp: startMs,
      end_timestamp: startMs + lengthOf(waitsMs),
      direction: "inbound",
      from_number: CALLER,
    },
    transcript_object: [entry("agent", 500, 2500, 1), ...spoken],
    latency: { e2e: { values: waitsMs }, llm: { values: [1, 400, 600.4, 900] }, tts: { values: [250] } },
    call_cost: { combined_cost: 23.8, product_costs: [{ product: "elevenlabs_tts" }, { product: "gpt_4_1" }] },
  };
}

export function elevenLabsCall(id: string, startMs: number, waitsMs: number[]) {
  const entry = (role, ms, metricsMs = {}) => ({
    ...{
      role,
      message: SAID,
      time_in_call_secs: Math.floor(ms / 1000),
      interrupted: false,
      ignored_as_backchannel: false,
    },
    conversation_turn_metrics: {
      metrics: Object.fromEntries(
        Object.entries(metricsMs).map(([name, value]) => [`convai_${name}`, { elapsed_time: value / 1000 }]),
      ),
    },
  });
  const stages = {
    turn_silence_before_initiation: 190,
    turn_asr_latency: 50,
    llm_service_ttfb: 100,
    llm_service_ttf_sentence: 170,
    tts_service_ttfb: 80,
  };
  const spoken = momentsOf(waitsMs).flatMap(({ from, answer, waitMs }) => [
    entry("user", from),
    entry("agent", answer, { ...stages, ttf_audio_since_silence: waitMs }),
  ]);
  return {
    ...{ conversation_id: id, agent_id: "agent", status: "done" },
    transcript: [entry("agent", 0, { ttf_audio_since_silence: 78 }), ...spoken],
    metadata: {
      start_time_unix_secs: Math.floor(startMs / 1000),
      call_duration_secs: lengthOf(waitsMs) / 1000,
      phone_call: { external_number: CALLER },
    },
  };
}

const hmac = (secret: string, signed: string) => createHmac("sha256", secret).update(signed).digest("hex");

/** Retell's is made by its own SDK. The other two SDKs cannot sign. */
export const WEBHOOKS = {
  vapi: {
    event: (...call: Parameters<typeof vapiCall>) => vapiEvent(vapiCall(...call)),
    ignored: { message: { type: "status-update", status: "ringing" } },
    headers: (body: string, secret = SECRET, atMs = Date.now()) => ({
      "x-timestamp": `${atMs}`,
      "x-signature": hmac(secret, `${atMs}.${body}`),
    }),
  },
  retell: {
    event: (...call: Parameters<typeof retellCall>) => ({ event: "call_ended", call: retellCall(...call) }),
    ignored: { event: "call_started", call: { call_id: "new", call_status: "ongoing" } },
    headers: async (body: string, secret = SECRET, atMs?: number) => ({
      "x-retell-signature": atMs === undefined ? await sign(body, secret) : `v=${atMs},d=${hmac(secret, body + atMs)}`,
    }),
  },
  elevenlabs: {
    event: (...call: Parameters<typeof elevenLabsCall>) => ({
      type: "post_call_transcription",
      data: elevenLabsCall(...call),
    }),
    ignored: { type: "post_call_audio", data: { agent_id: "agent", conversation_id: "one", full_audio: "AAAA" } },
    headers(body: string, secret = SECRET, atMs = Date.now()) {
      const seconds = Math.floor(atMs / 1000);
      return { "elevenlabs-signature": `t=${seconds},v0=${hmac(secret, `${seconds}.${body}`)}` };
    },
  },
};

export async function postWebhook(
  url: string,
  type: keyof typeof WEBHOOKS,
  event: object,
  headers?: Record<string, string>,
) {
  // Laid out as no serialiser would again, so that only the raw bytes match the signature.
  const body = JSON.stringify(event, null, 3);
  const proof = headers ?? (await WEBHOOKS[type].headers(body));
  return fetch(`${url}/v1/webhooks/${type}-line`, {
    method: "POST",
    body,
    headers: { "content-type": "application/json", ...proof },
  });
}

const PAGE = 2;

/** It has all three APIs, with pages of two calls. `intercept` may answer a request first. */
export async function startPlatformApi(calls: Partial<Record<keyof typeof WEBHOOKS, object[]>>, intercept?) {
  const { vapi = [], retell = [], elevenlabs = [] } = calls;
  const newestIn = (all, timeOf, from, to) =>
    all.filter((call) => timeOf(call) >= from && timeOf(call) <= to).sort((a, b) => timeOf(b) - timeOf(a));
  function answer({ pathname, searchParams }: URL, body) {
    const [asked, id] = [Object.fromEntries(searchParams), pathname.split("/").at(-1)];
    if (pathname === "/call")
      return newestIn(vapi, (call) => call.createdAt, asked.createdAtGe, asked.createdAtLe).slice(0, PAGE);
    if (pathname === "/v3/list-calls") {
      const [all, from] = [
        newestIn(retell, (call) => call.start_timestamp, ...body.filter_criteria.start_timestamp.value),
        Number(body.pagination_key ?? 0),
      ];
      const items = all.slice(from, from + PAGE).map((call) => ({ ...call, transcript_object: undefined }));
      return { items, has_more: from + PAGE < all.length, pagination_key: `${from + PAGE}` };
    }
    if (pathname === "/v1/convai/conversations") {
      const all = newestIn(
        elevenlabs,
        (call) => call.metadata.start_time_unix_secs,
        asked.call_start_after_unix,
        asked.call_start_before_unix,
      );
      const from = Number(asked.cursor ?? 0);
      const conversations = all
        .slice(from, from + PAGE)
        .map(({ conversation_id, agent_id, status, metadata }) => ({ conversation_id, agent_id, status, ...metadata }));
      return { conversations, has_more: from + PAGE < all.length, next_cursor: `${from + PAGE}` };
    }
    return [...retell, ...elevenlabs].find((call) => (call.call_id ?? call.conversation_id) === id);
  }
  const asked: { path: string; key: string | undefined }[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const url = new URL(request.url, "http://127.0.0.1");
      const key = request.headers[url.pathname.startsWith("/v1/") ? "xi-api-key" : "authorization"]?.replace(
        "Bearer ",
        "",
      );
      asked.push({ path: url.pathname, key });
      if (intercept?.(url, response)) return;
      const reply = key === "the-key" && answer(url, body && JSON.parse(body));
      response.writeHead(reply ? 200 : reply === false ? 401 : 404).end(JSON.stringify(reply || {}));
    });
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, asked };
}
