// Stands before the first of some nodes that have no DDL worker, and runs ON CLUSTER statements on each of them.
import { once } from "node:events";
import { createServer, request as send, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";

/** What a node answers to such a statement, once it has parsed it. */
const QUERY_IS_PROHIBITED = "392";
const KEPT_CHARACTERS = 10_000;

/** Replicated tables would stay read-only. */
const forOneNode = (statement: string): string =>
  statement.replace(/ ON CLUSTER '\w+'/, "").replace("ENGINE = Replicated", "ENGINE = ");

async function forward(node: string, { url = "", method, headers }: IncomingMessage, body: Buffer | string) {
  const onward = send(new URL(url, new URL(node).origin), {
    method,
    headers: { authorization: headers.authorization ?? "" },
  });
  const [reply] = await once(onward.end(body), "response");
  return reply as IncomingMessage;
}

export async function startProxy(nodes: readonly string[]) {
  const [first = ""] = nodes;
  const requests: { text: string; settings: Record<string, string> }[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(request);
    const { query, ...settings } = Object.fromEntries(new URL(request.url ?? "", first).searchParams);
    requests.push({ text: query ?? body.subarray(0, KEPT_CHARACTERS).toString(), settings });
    let reply = await forward(first, request, body);
    if (reply.headers["x-clickhouse-exception-code"] === QUERY_IS_PROHIBITED)
      for (const node of nodes) {
        await reply.toArray();
        reply = await forward(node, request, forOneNode(body.toString()));
        if (reply.statusCode !== 200) break;
      }
    const { connection: _connection, "keep-alive": _keepAlive, ...headers } = reply.headers;
    await pipeline(reply, response.writeHead(reply.statusCode ?? 502, headers));
  }

  const server = createServer((request, response) => void answer(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = Object.assign(new URL(first), { port: (server.address() as AddressInfo).port }).href;
  return { url, requests, close: () => server.close().closeAllConnections() };
}
