import type { IncomingMessage } from "node:http";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Type } from "protobufjs";
import { codeOf, messageOf } from "../../lib/base/errors";
import { LIMITS } from "../../lib/limits";
import { ExportResponse, RpcStatus } from "../../lib/otlp/messages";
import { MetricsResponse } from "../../lib/otlp/metric-messages";
import { RETRY_AFTER_SECONDS } from "./intake";
import { receiveMetrics, type Receive, type Receivers } from "./receivers";
import type { Refusal, RefusalReason } from "./refusal";
import { MemoryShare, OVER_SIZE } from "./request-memory";
import { readUpload } from "./upload";

/** Exporters retry 503 but not 500, so nothing that may pass is ever a 500. */
export const STATUS: Record<RefusalReason, number> = {
  bad_request: 400,
  real_in_demo: 400,
  too_large: 413,
  overloaded: 503,
  storage_failed: 503,
};
const PROTOBUF_TYPES = ["application/x-protobuf", "application/protobuf"];

const mediaType = (request: FastifyRequest): string =>
  request.headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "";
const isProtobuf = (request: FastifyRequest): boolean => PROTOBUF_TYPES.includes(mediaType(request));

export async function addOtlpRoutes(server: FastifyInstance, receivers: Receivers): Promise<void> {
  const intake = receivers.traces;
  await server.register((scope, _options, done) => {
    // Closing ends only the connections that are idle just then, and would wait 72 s for each of the others.
    scope.addHook("preClose", (closed) => {
      server.server.keepAliveTimeout = 1;
      closed();
    });
    scope.removeAllContentTypeParsers();
    // The routes read their own bodies.
    scope.addContentTypeParser("*", (_request, _body, parsed) => parsed(null));
    scope.setErrorHandler((error, _request, reply) => {
      const code = codeOf(error) ?? "";
      return refuse(
        reply,
        intake.refuse(code.startsWith("FST_ERR_CTP") ? "bad_request" : "storage_failed", messageOf(error)),
      );
    });

    const addExport = (path: string, response: Type, receive: Receive): void => {
      scope.post(path, async (request, reply) => {
        const encoding = request.headers["content-encoding"]?.toLowerCase() ?? "identity";
        const isKnownType = isProtobuf(request) || mediaType(request) === "application/json";
        if (!isKnownType || !["identity", "gzip", "x-gzip", "deflate"].includes(encoding)) {
          const message =
            "Send Content-Type application/x-protobuf or application/json, plain or with Content-Encoding gzip.";
          return refuse(reply, intake.refuse("bad_request", message), 415);
        }
        const share = new MemoryShare();
        try {
          const body = await bodyOf(request.raw, encoding !== "identity", share);
          if (!Buffer.isBuffer(body)) return await refuse(reply, intake.refuse(body.refused, body.message));
          const result = await receive(body, isProtobuf(request));
          return await ("refused" in result ? refuse(reply, result) : send(reply, response, result));
        } finally {
          share.release();
        }
      });
    };
    addExport("/v1/traces", ExportResponse, (...request) => intake.receive(...request));
    addExport("/v1/metrics", MetricsResponse, receiveMetrics(receivers));

    const message = "Turnscope takes no logs. Set OTEL_LOGS_EXPORTER=none, or send logs elsewhere.";
    scope.post("/v1/logs", (_request, reply) => send(reply.code(404), RpcStatus, { message }));
    done();
  });
}

export async function bodyOf(
  request: IncomingMessage,
  isZipped: boolean,
  share: MemoryShare,
): Promise<Buffer | Refusal> {
  if (Number(request.headers["content-length"]) > LIMITS.requestBytes) {
    share.release();
    // What comes all the same is dropped.
    void readUpload(request, share);
    return OVER_SIZE;
  }
  const sent = await readUpload(request, share);
  if (!Buffer.isBuffer(sent) || sent.length === 0) return sent;
  // A proxy can drop the header, and neither JSON nor an export request starts with gzip's magic number.
  return isZipped || sent.toString("hex", 0, 2) === "1f8b" ? share.unzip(sent) : sent;
}

function refuse(reply: FastifyReply, { refused, message }: Refusal, status = STATUS[refused]): FastifyReply {
  if (status === 503) reply.header("retry-after", RETRY_AFTER_SECONDS);
  return send(reply.code(status), RpcStatus, { message });
}

/** OTLP replies in the request's own content type, errors included. */
function send(reply: FastifyReply, type: Type, message: object): FastifyReply {
  if (!isProtobuf(reply.request)) return reply.type("application/json").send(Buffer.from(JSON.stringify(message)));
  return reply.type("application/x-protobuf").send(Buffer.from(type.encode(type.fromObject(message)).finish()));
}
