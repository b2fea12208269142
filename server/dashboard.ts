import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";

/** Serves the dashboard's static export. */
export async function addDashboard(server: FastifyInstance, root: string): Promise<void> {
  await server.register(fastifyStatic, {
    root,
    redirect: true,
    cacheControl: false,
    // Files under _next/static have their content's hash in their names.
    setHeaders: (response, path) => {
      response.setHeader(
        "cache-control",
        /_next[\\/]static/.test(path) ? "public, max-age=31536000, immutable" : "no-cache",
      );
    },
  });
}
