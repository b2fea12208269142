import { randomUUID } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import fastifyStatic from "@fastify/static";
import Fastify from "fastify";
import { WebSocketServer } from "ws";
import { z } from "zod";
import { byteRange } from "./byte-range";
import { addEnginePages, type EnginePages } from "./engine-pages";
import { MODES, STRATEGIES, type Choice, type Dial, type PageSetup } from "./protocol";
import { answerSocket, socketDial } from "./socket";

const HOST = "127.0.0.1";
/** Two seconds of audio. */
const LARGEST_MESSAGE_BYTES = 64_000;
const POLICY_VIOLATION = 1008;

export interface Desk extends Partial<EnginePages> {
  setup: PageSetup;
  agentFor(choice: Choice): Dial;
  /** A call's audio as a WAV file, if it was kept. */
  recording?: (conversationId: string) => Uint8Array | undefined;
}

export interface AgentServer {
  url: string;
  /** A line to this agent that runs through a real WebSocket. */
  line: (agent: Dial) => Dial;
  /** Hangs up on the calls that are left. */
  close(): Promise<void>;
}

/** Serves calls at /call, and the page to make one from. It listens on loopback, where a browser allows a microphone. */
export async function serveAgent(port: number, pageFiles: string, desk: Desk): Promise<AgentServer> {
  const reserved = new Map<string, Dial>();
  const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_MESSAGE_BYTES });
  const http = Fastify({ forceCloseConnections: true });
  await http.register(fastifyStatic, { root: pageFiles });
  http.get("/setup.json", () => desk.setup);
  addEnginePages(http, desk);
  http.get<{ Params: { id: string } }>("/recordings/:id.wav", (request, reply) => {
    const wav = desk.recording?.(request.params.id);
    if (!wav) return reply.callNotFound();
    const { status, headers, body } = byteRange(wav, request.headers.range);
    return reply.code(status).headers(headers).type("audio/wav").send(body);
  });

  const agentAt = (query: URLSearchParams): Dial | string => {
    const ticket = query.get("ticket") ?? "";
    const agent = reserved.get(ticket);
    if (agent && reserved.delete(ticket)) return agent;
    const { modes } = desk.setup;
    const choice = z
      .object({ mode: z.enum(modes).default(MODES[0]), strategy: z.enum(STRATEGIES).default("stop") })
      .safeParse(Object.fromEntries(query));
    return choice.success
      ? desk.agentFor(choice.data)
      : `Use a mode from ${modes.join(", ")}, and a strategy from ${STRATEGIES.join(", ")}`;
  };
  http.server.on("upgrade", (request, connection, head) => {
    connection.on("error", () => undefined);
    const [path, query] = (request.url ?? "").split("?");
    if (path !== "/call" || !isFromOwnPage(request)) return void connection.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    sockets.handleUpgrade(request, connection, head, (socket) => {
      const agent = agentAt(new URLSearchParams(query));
      if (typeof agent === "string") socket.on("error", () => undefined).close(POLICY_VIOLATION, agent);
      else answerSocket(socket, agent);
    });
  });

  await http.listen({ host: HOST, port });
  const address = `${HOST}:${(http.server.address() as AddressInfo).port}`;
  return {
    url: `http://${address}`,
    line(agent) {
      const ticket = randomUUID();
      reserved.set(ticket, agent);
      return socketDial(`ws://${address}/call?ticket=${ticket}`, (error) =>
        console.error(`A simulated call's WebSocket failed: ${error.message}`),
      );
    },
    async close() {
      const closed = new Promise((resolve) => sockets.close(resolve));
      for (const socket of sockets.clients) socket.terminate();
      await closed;
      await http.close();
    },
  };
}

/** Any web page can open a WebSocket to loopback, and would then spend the operator's API keys. */
function isFromOwnPage({ headers: { origin, host = "" } }: IncomingMessage): boolean {
  return origin === undefined || (origin === `http://${host}` && /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host));
}
