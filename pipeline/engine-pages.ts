import Fastify, { type FastifyInstance } from "fastify";

export interface EnginePages {
  /** The simulated model server's Prometheus page. */
  metrics: () => Promise<string>;
  /** That of its GPU. */
  gpuMetrics: () => string | Promise<string>;
}

export function addEnginePages(http: FastifyInstance, { metrics, gpuMetrics }: Partial<EnginePages>): void {
  for (const [path, page] of [["/metrics", metrics] as const, ["/gpu-metrics", gpuMetrics] as const])
    if (page) http.get(path, async (_, reply) => reply.type("text/plain; version=0.0.4").send(await page()));
}

/** Only the engine's pages, on a free port, for a Turnscope that must know their address before it starts. */
export async function serveEngine(pages: EnginePages): Promise<{ url: string; close: () => Promise<void> }> {
  const http = Fastify({ forceCloseConnections: true });
  addEnginePages(http, pages);
  return { url: await http.listen({ host: "127.0.0.1", port: 0 }), close: () => http.close() };
}
