// OTLP/gRPC is two unary calls, which are served straight on HTTP/2. A gRPC library reads and unzips any number of
// messages at once before its user hears of them, and so cannot keep to the memory that all requests share.
import { once } from "node:events";
import {
  createSecureServer,
  createServer,
  type IncomingHttpHeaders,
  type OutgoingHttpHeaders,
  type ServerHttp2Session,
  type ServerHttp2Stream,
} from "node:http2";
import type { AddressInfo } from "node:net";
import type { Type } from "protobufjs";
import type { Denial } from "../../lib/access/roles";
import { messageOf } from "../../lib/base/errors";
import { GRPC_CODES } from "../../lib/otlp/grpc-codes";
import { ExportResponse, RetryInfo, RpcStatus } from "../../lib/otlp/messages";
import { MetricsResponse } from "../../lib/otlp/metric-messages";
import { trackConnections } from "./closing";
import { RETRY_AFTER_SECONDS } from "./intake";
import { receiveMetrics, type Receive, type Receivers } from "./receivers";
import type { Refusal } from "./refusal";
import { MemoryShare } from "./request-memory";
import { readUpload } from "./upload";

/** Before each message: whether it is compressed, and its length. */
const FRAME_BYTES = 5;
const HEADERS = {
  ":status": 200,
  "content-type": "application/grpc+proto",
  "grpc-accept-encoding": "identity,deflate,gzip",
};

export interface GrpcListening {
  host: string;
  port: number;
  tls?: { cert: Buffer; key: Buffer };
  /** A call that it denies is never read. */
  guard?: (authorization: string | undefined, remoteAddress: string | undefined) => Promise<Denial | undefined>;
}

export interface GrpcReceiver {
  port: number;
  close(): Promise<void>;
}

export async function listenForGrpc(
  { host, port, tls, guard }: GrpcListening,
  receivers: Receivers,
): Promise<GrpcReceiver> {
  const { traces } = receivers;
  const exportOf = (service: string): string => `/opentelemetry.proto.collector.${service}/Export`;
  const methods = new Map<string | undefined, [Receive, Type]>([
    [exportOf("trace.v1.TraceService"), [(...request) => traces.receive(...request), ExportResponse]],
    [exportOf("metrics.v1.MetricsService"), [receiveMetrics(receivers), MetricsResponse]],
  ]);

  async function answer(stream: ServerHttp2Stream, headers: IncomingHttpHeaders, share: MemoryShare): Promise<void> {
    const [receive, response] = methods.get(headers[":path"]) ?? [];
    if (!receive || !response)
      return fail(stream, "unimplemented", "Turnscope takes OTLP traces and metrics, and no logs.");
    const denial = await guard?.(headers.authorization, stream.session?.socket.remoteAddress);
    if (denial) return fail(stream, denial.code, denial.message);
    const body = await readMessage(stream, headers, share);
    const result = Buffer.isBuffer(body) ? await receive(body, true) : traces.refuse(body.refused, body.message);
    if ("refused" in result) return fail(stream, result.refused, result.message);
    succeed(stream, response.encode(response.fromObject(result)).finish());
  }

  // The bodies are limited as they are read, and not by the session.
  const options = { maxSessionMemory: 2 ** 20 };
  const server = tls ? createSecureServer({ ...options, ...tls }) : createServer(options);
  const closeInTime = trackConnections(server);
  const sessions = new Set<ServerHttp2Session>();
  server.on("session", (session: ServerHttp2Session) =>
    sessions.add(session.once("close", () => sessions.delete(session))),
  );
  server.on("stream", (stream: ServerHttp2Stream, headers: IncomingHttpHeaders) => {
    const share = new MemoryShare();
    // A call that is broken off shows as such when it is read.
    stream.on("error", () => undefined);
    answer(stream, headers, share)
      .catch((error: unknown) =>
        fail(stream, "storage_failed", traces.refuse("storage_failed", messageOf(error)).message),
      )
      .finally(() => share.release());
  });
  await once(server.listen(port, host), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    close: () =>
      closeInTime(() => {
        const closed = once(server, "close");
        server.close();
        for (const session of sessions) session.close();
        return closed;
      }),
  };
}

async function readMessage(
  stream: ServerHttp2Stream,
  headers: IncomingHttpHeaders,
  share: MemoryShare,
): Promise<Buffer | Refusal> {
  const frame = await readUpload(stream, share, FRAME_BYTES);
  if (!Buffer.isBuffer(frame)) return frame;
  if (frame.length < FRAME_BYTES || frame.readUInt32BE(1) !== frame.length - FRAME_BYTES)
    return { refused: "bad_request", message: "A gRPC request was broken off, or did not hold one message" };
  const message = frame.subarray(FRAME_BYTES);
  if (frame[0] === 0) return message;
  if (["gzip", "deflate"].includes(String(headers["grpc-encoding"]))) return share.unzip(message);
  return { refused: "bad_request", message: "Send gRPC messages plain, or compressed with gzip." };
}

const isOpen = (stream: ServerHttp2Stream): boolean => !stream.closed && !stream.destroyed && !stream.headersSent;

function succeed(stream: ServerHttp2Stream, message: Uint8Array): void {
  if (!isOpen(stream)) return;
  const frame = Buffer.concat([Buffer.alloc(FRAME_BYTES), message]);
  frame.writeUInt32BE(message.length, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 })).end(frame);
}

function fail(stream: ServerHttp2Stream, reason: keyof typeof GRPC_CODES, message: string): void {
  if (!isOpen(stream)) return;
  const code = GRPC_CODES[reason];
  const status: OutgoingHttpHeaders = { "grpc-status": code, "grpc-message": encodeURI(message.toWellFormed()) };
  if (code === GRPC_CODES.overloaded) {
    const retryInfo = RetryInfo.encode({ retryDelay: { seconds: RETRY_AFTER_SECONDS } }).finish();
    const details = [{ typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: retryInfo }];
    status["grpc-status-details-bin"] = Buffer.from(RpcStatus.encode({ code, message, details }).finish()).toString(
      "base64",
    );
  }
  stream.respond({ ...HEADERS, ...status }, { endStream: true });
  stream.resume();
}
