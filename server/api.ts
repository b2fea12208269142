import type { FastifyInstance } from "fastify";
import { openApiDocument } from "../lib/api/openapi";
import { ROUTES, type RouteName } from "../lib/api/routes";
import { VERSION } from "../lib/version";
import { ApiError } from "./errors";
import { createHandlers, type ApiParts } from "./handlers";

export function addApiRoutes(server: FastifyInstance, parts: ApiParts): void {
  const handlers = createHandlers(parts);
  for (const name of Object.keys(ROUTES) as RouteName[]) {
    const { method, path, input } = ROUTES[name];
    server.route({
      method,
      url: path,
      handler: (request, reply) => {
        const parsed = input.safeParse(Object.assign({}, request.query, request.params));
        if (!parsed.success) {
          throw new ApiError(
            "invalid_request",
            parsed.error.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`).join("; "),
          );
        }
        reply.header("cache-control", "no-store");
        // The types cannot see that a route's schema and its handler are picked by the same name.
        return handlers[name](parsed.data as never);
      },
    });
  }
  const openApi = openApiDocument(VERSION);
  server.get("/api/v1/openapi.json", () => openApi);
}
