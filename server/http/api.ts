import { Readable } from "node:stream";
import type { FastifyInstance } from "fastify";
import type { z } from "zod";
import { openApiDocument } from "../../lib/api/openapi";
import { roleFor, type download, type Route } from "../../lib/api/route";
import { ROUTES, type RouteName } from "../../lib/api/routes";
import { VERSION } from "../../lib/base/version";
import { createHandlers } from "../routes/handlers";
import { ApiError } from "./errors";
import type { ApiParts, HttpContext } from "./parts";
import { SharedReplies } from "./shared-replies";
import { refuseUnknownParameters } from "./unknown-names";

export function checked<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const nameOf = (path: PropertyKey[]): string => path.filter((key) => typeof key === "string").join(".") || "body";
  throw new ApiError(
    "invalid_request",
    parsed.error.issues.map(({ path, message }) => `${nameOf(path)}: ${message}`).join("; "),
  );
}

export function addApiRoutes(server: FastifyInstance, parts: ApiParts): void {
  const handlers = createHandlers(parts);
  const shared = new SharedReplies();
  for (const name of Object.keys(ROUTES) as RouteName[]) {
    const { method, path, input, body, mediaType }: Route = ROUTES[name];
    // The types cannot see that a route's schemas and its handler are picked by the same name.
    const handle = handlers[name] as (this: HttpContext, input: unknown, body: unknown) => Promise<unknown>;
    const isSameForAll = method === "GET" && !mediaType && roleFor(ROUTES[name]) === "viewer";
    server.route({
      method,
      url: path,
      config: { audience: roleFor(ROUTES[name]) },
      handler: async (request, reply) => {
        const parameters = checked(input, Object.assign({}, request.query, request.params));
        reply.header("cache-control", "no-store");
        const answer = async (): Promise<unknown> => {
          await refuseUnknownParameters(parts, input, request.query as object);
          return handle.call({ request, reply }, parameters, body && checked(body, request.body));
        };
        if (isSameForAll && request.headers["cache-control"] === "max-stale")
          return shared.get(name, request.url, answer);
        const result = await answer().finally(() => method !== "GET" && shared.clear());
        if (!mediaType) return result;
        const { fileName, content } = result as z.infer<typeof download>;
        // A name can hold a user's text, which must not reach a header as it is.
        reply.header("content-disposition", `attachment; filename="${fileName.replace(/[^\w.-]/g, "_").slice(-120)}"`);
        return reply.type(mediaType).send(typeof content === "string" ? content : Readable.from(content));
      },
    });
  }
  const openApi = openApiDocument(VERSION);
  server.get("/api/v1/openapi.json", { config: { audience: "viewer" } }, () => openApi);
}
