import { promisify } from "node:util";
import { unzip } from "node:zlib";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import type { Type } from "protobufjs";
import { codeOf, messageOf } from "../lib/errors";
import { ExportResponse, RpcStatus } from "../lib/otlp/messages";
import { MetricsResponse } from "../lib/otlp/metric-messages";
import { decodeMetricsJson, decodeMetricsProtobuf } from "../lib/otlp/metrics";
import { decodeJson, decodeProtobuf } from "../lib/otlp/request";
import {
  MAX_REQUEST_BYTES,
  RETRY_AFTER_SECONDS,
  type Acceptance,
  type Intake,
  type Refusal,
  type RefusalReason,
} from "./intake";
import type { MetricsAcceptance } from "./metrics-intake";
import type { Receivers } from "./receivers";

/** Exporters retry 503 but not 500, so nothing that may pass is ever a 500. */
const STATUS: Record<RefusalReason, number> = {
  bad_request: 400,
  too_large: 413,
  overloaded: 503,
  storage_failed: 503,
};
const METRICS_PATH = "/v1/metrics";
const PROTOBUF_TYPES = ["application/x-protobuf", "application/protobuf"];

type Receive = (body: Buffer, isProtobuf: boolean) => Promise<Acceptance | MetricsAcceptance | Refusal>;

function tooLarge({ routeOptions }: FastifyRequest): string {
  const setting =
    routeOptions.url === METRICS_PATH ? "the Collector's send_batch_max_size" : "OTEL_BSP_MAX_EXPORT_BATCH_SIZE";
  return `The request is over ${MAX_REQUEST_BYTES / 2 ** 20} MiB. Lower ${setting}.`;
}

const mediaType = (request: FastifyRequest): string =>
  request.headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "";
const isProtobuf = (request: FastifyRequest): boolean => PROTOBUF_TYPES.includes(mediaType(request));

export async function addOtlpRoutes(server: FastifyInstance, { traces: intake, metrics }: Receivers): Promise<void> {
  await server.register((scope, _options, done) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer", bodyLimit: MAX_REQUEST_BYTES }, (_request, body, parsed) =>
      parsed(null, body),
    );
    scope.setErrorHandler((error, request, reply) => {
      const code = codeOf(error) ?? "";
      if (code === "FST_ERR_CTP_BODY_TOO_LARGE") return refuse(reply, intake.refuse("too_large", tooLarge(request)));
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
        const body = await bodyOf(request, encoding !== "identity", intake);
        const result = Buffer.isBuffer(body) ? await receive(body, isProtobuf(request)) : body;
        return "refused" in result ? refuse(reply, result) : send(reply, response, result);
      });
    };
    addExport("/v1/traces", ExportResponse, (body, isBinary) =>
      intake.receive(() => (isBinary ? decodeProtobuf(body) : decodeJson(body.toString() || "{}"))),
    );
    addExport(METRICS_PATH, MetricsResponse, (body, isBinary) =>
      metrics.receive((isWanted) =>
        isBinary ? decodeMetricsProtobuf(body, isWanted) : decodeMetricsJson(body.toString() || "{}", isWanted),
      ),
    );

    const message = "Turnscope takes no logs. Set OTEL_LOGS_EXPORTER=none, or send logs elsewhere.";
    scope.post("/v1/logs", (_request, reply) => send(reply.code(404), RpcStatus, { message }));
    done();
  });
}

async function bodyOf(request: FastifyRequest, isZipped: boolean, intake: Intake): Promise<Buffer | Refusal> {
  const body = Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0);
  // A proxy can drop the header, and neither JSON nor an export request starts with gzip's magic number.
  if (body.length === 0 || (!isZipped && body.toString("hex", 0, 2) !== "1f8b")) return body;
  try {
    return await promisify(unzip)(body, { maxOutputLength: MAX_REQUEST_BYTES });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") return intake.refuse("too_large", tooLarge(request));
    return intake.refuse("bad_request", `Cannot unzip the request: ${messageOf(error)}`);
  }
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
