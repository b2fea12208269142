import type { FastifyInstance } from "fastify";
import type { Registry } from "prom-client";
import type { Connections } from "../db/connections";

export function addHealthRoutes(server: FastifyInstance, db: Connections, registry: Registry): void {
  server.get("/healthz", () => ({ status: "ok" }));
  server.get("/readyz", async () => {
    await db.ping();
    return { status: "ready" };
  });
  server.get("/metrics", async (_request, reply) => reply.type(registry.contentType).send(await registry.metrics()));
}
