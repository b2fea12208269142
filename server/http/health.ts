import type { FastifyInstance } from "fastify";
import type { Registry } from "prom-client";
import type { Connections } from "../../db/clickhouse/connections";

export function addHealthRoutes(server: FastifyInstance, db: Connections, registry: Registry): void {
  const probe = { config: { audience: "probe" } } as const;
  server.get("/healthz", probe, () => ({ status: "ok" }));
  server.get("/readyz", probe, async () => {
    await db.ping();
    return { status: "ready" };
  });
  server.get("/metrics", { config: { audience: "viewer" } }, async (_request, reply) =>
    reply.type(registry.contentType).send(await registry.metrics()),
  );
}
