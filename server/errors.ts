import type { FastifyInstance } from "fastify";
import { StorageError } from "../db/connections";
import { codeOf, messageOf } from "../lib/errors";

const STATUS = {
  invalid_request: 400,
  not_found: 404,
  no_builder: 409,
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

function asApiError(error: unknown): ApiError {
  if (error instanceof ApiError) return error;
  if (error instanceof StorageError)
    return new ApiError("storage_unavailable", `ClickHouse could not answer: ${error.message}`);
  if (codeOf(error)?.startsWith("FST_ERR_CTP")) return new ApiError("invalid_request", messageOf(error));
  return new ApiError("internal", "Something went wrong in Turnscope. Its log has the details.");
}

/** Gives every error the one shape that the API documents. */
export function addErrorReplies(server: FastifyInstance): void {
  server.setErrorHandler((error, request, reply) => {
    const { code, message } = asApiError(error);
    if (STATUS[code] >= 500) request.log.error(error);
    return reply.code(STATUS[code]).send({ error: { code, message } });
  });
  server.setNotFoundHandler((request) => {
    const hint = request.method === "POST" ? " OTLP exporters post to /v1/traces." : "";
    throw new ApiError("not_found", `There is no ${request.method} ${request.url.split("?")[0]}.${hint}`);
  });
}
