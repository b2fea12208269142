import type { FastifyInstance } from "fastify";
import type { ApiParts } from "../http/parts";
import { createHandlers } from "../routes/handlers";
import { readerOf } from "./reader";

export function addMcpRoute(server: FastifyInstance, parts: ApiParts, publicUrl: string | undefined): void {
  const read = readerOf(createHandlers(parts));
  const config = { audience: "viewer" } as const;

  server.post("/mcp", { config }, async (request, reply) => {
    // Loaded on first use, so that the SDK does not slow the server's start.
    const { answerMcp } = await import("./server");
    const dashboardUrl = (publicUrl ?? `${request.protocol}://${request.host}`).replace(/\/+$/, "");
    reply.header("cache-control", "no-store");
    return answerMcp(request, { parts, read, dashboardUrl });
  });

  // There is no stream to open and no session to end.
  server.route({
    method: ["GET", "PUT", "PATCH", "DELETE"],
    url: "/mcp",
    config,
    handler: (_request, reply) =>
      reply
        .code(405)
        .header("allow", "POST")
        .send({ jsonrpc: "2.0", id: null, error: { code: -32000, message: "This MCP server takes only POST." } }),
  });
}
