// A local stand-in for whatever is told of alerts.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import type { Notification } from "../lib/notify/notification";

export interface Received {
  path: string;
  headers: IncomingHttpHeaders;
  body: string;
  json: ReturnType<typeof JSON.parse>;
  atMs: number;
}

type Answer = (response: ServerResponse, request: Received) => unknown;

/** Each path accepts everything, until it is given an answer of its own. */
export async function startReceiver() {
  const received: Received[] = [];
  const answers = new Map<string, Answer>();
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      const one = { path: request.url ?? "", headers: request.headers, body, json: JSON.parse(body), atMs: Date.now() };
      received.push(one);
      (answers.get(one.path) ?? (() => response.end("ok")))(response, one);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    answers,
    at: (path: string) => received.filter((one) => one.path === path),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

/** A port on which nothing listens. */
export async function freePort() {
  const receiver = await startReceiver();
  receiver.close();
  return Number(new URL(receiver.url).port);
}

export function notification(
  incidentId: string,
  event: Notification["event"],
  more: Partial<Notification> = {},
): Notification {
  return {
    id: `${incidentId}-${event}`,
    incidentId,
    event,
    slo: "support-latency",
    severity: "page",
    at: new Date().toISOString(),
    openedAt: new Date(Date.now() - 60_000).toISOString(),
    summary: "31% of turns took over 800 ms.",
    figures: [{ label: "Burn rate", value: "31×" }],
    cause: { text: "The LLM is slow in version 2.1.", stage: "llm", dimension: { name: "version", value: "2.1" } },
    dashboardUrl: "https://turnscope.example.com/?service=support&from=2026",
    exampleUrls: ["a", "b", "c"].map((id) => `https://turnscope.example.com/turn/?id=${id}`),
    ...more,
  };
}
