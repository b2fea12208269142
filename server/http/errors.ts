import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { StorageError } from "../../db/clickhouse/connections";
import { codeOf, messageOf } from "../../lib/base/errors";

export const STATUS = {
  invalid_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  no_builder: 409,
  too_many_requests: 429,
  internal: 500,
  storage_unavailable: 503,
} as const;

export class ApiError extends Error {
  constructor(
    readonly code: keyof typeof STATUS,
    message: string,
  ) {
    super(message);
  }
}

export function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof StorageError)
    return new ApiError("storage_unavailable", `ClickHouse could not answer: ${error.message}`);
  if (codeOf(error)?.startsWith("FST_ERR_")) return new ApiError("invalid_request", messageOf(error));
  return new ApiError("internal", "Something went wrong in Turnscope. Its log has the details.");
}

/** Gives every error the one shape that the API documents. */
export function replyWithError(error: unknown, request: FastifyRequest, reply: FastifyReply): void {
  const { code, message } = asApiError(error);
  if (STATUS[code] >= 500) request.log.error(error);
  void reply.code(STATUS[code]).send({ error: { code, message } });
}

export function addErrorReplies(server: FastifyInstance): void {
  server.setErrorHandler(replyWithError);
  server.setNotFoundHandler((request, reply) => {
    // A person who mistypes an address gets the dashboard's own page, where there is one.
    if (
      request.headers.accept?.includes("text/html") &&
      server.hasReplyDecorator("sendFile") &&
      !request.url.startsWith("/api/")
    )
      return reply.code(404).sendFile("404.html");
    const hint = request.url.startsWith("/api/")
      ? " The API is on the dashboard's port, 4319 by default; /api/v1/openapi.json lists its routes."
      : " OTLP exporters post to /v1/traces.";
    throw new ApiError("not_found", `There is no ${request.method} ${request.url.split("?")[0]}.${hint}`);
  });
}
