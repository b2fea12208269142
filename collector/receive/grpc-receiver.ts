import type { Readable } from "node:stream";
import {
  Metadata,
  Server,
  ServerCredentials,
  ServerInterceptingCall,
  status,
  type ServerInterceptor,
  type sendUnaryData,
  type ServerUnaryCall,
  type ServiceDefinition,
} from "@grpc/grpc-js";
import type { Type } from "protobufjs";
import { LIMITS, MIB } from "../../lib/limits";
import { ExportResponse, RetryInfo, RpcStatus } from "../../lib/otlp/messages";
import { MetricsRequest, MetricsResponse } from "../../lib/otlp/metric-messages";
import { decodeMetricsProtobuf } from "../../lib/otlp/metrics";
import type { MetricsAcceptance } from "../engines/metrics-intake";
import { RETRY_AFTER_SECONDS, type Acceptance, type Intake } from "./intake";
import type { Receivers } from "./receivers";
import type { Refusal } from "./refusal";
import { MemoryShare, refusalOfFields } from "./request-memory";

const asIs = (bytes: Buffer): Buffer => bytes;

/** Bytes in and out, so that a broken message gets our own error and is counted. */
function addExport(
  server: Server,
  service: string,
  response: Type,
  receive: (body: Buffer) => Promise<Acceptance | MetricsAcceptance | Refusal>,
): void {
  const definition: ServiceDefinition = {
    Export: {
      path: `/opentelemetry.proto.collector.${service}/Export`,
      requestStream: false,
      responseStream: false,
      requestSerialize: asIs,
      requestDeserialize: asIs,
      responseSerialize: asIs,
      responseDeserialize: asIs,
    },
  };
  server.addService(definition, {
    Export(call: ServerUnaryCall<Buffer, Buffer>, reply: sendUnaryData<Buffer>): void {
      void receive(call.request).then((result) => {
        if ("refused" in result) reply(errorFor(result));
        else reply(null, Buffer.from(response.encode(response.fromObject(result)).finish()));
      });
    },
  });
}

export interface GrpcReceiver {
  port: number;
  close(): Promise<void>;
}

export interface GrpcSecurity {
  credentials?: ServerCredentials;
  guards?: ServerInterceptor[];
}

/** `address` is host:port. */
export async function listenForGrpc(
  address: string,
  { traces: intake, metrics }: Receivers,
  { credentials = ServerCredentials.createInsecure(), guards = [] }: GrpcSecurity = {},
): Promise<GrpcReceiver> {
  const server = new Server({
    "grpc.max_receive_message_length": LIMITS.requestBytes,
    interceptors: [withinMemory(intake), ...guards, countUnread(intake)],
  });
  const refusalOf = (body: Buffer, type: Type): Refusal | null => {
    const refusal = refusalOfFields(body, type);
    return refusal && intake.refuse(refusal.refused, refusal.message);
  };
  addExport(server, "trace.v1.TraceService", ExportResponse, (body) => intake.receive(body, true));
  addExport(
    server,
    "metrics.v1.MetricsService",
    MetricsResponse,
    async (body) =>
      refusalOf(body, MetricsRequest) ?? metrics.receive((isWanted) => decodeMetricsProtobuf(body, isWanted)),
  );
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync(address, credentials, (error, bound) => (error ? reject(error) : resolve(bound)));
  });
  return { port, close: () => new Promise((resolve) => server.tryShutdown(() => resolve())) };
}

/** The library reads and unzips any number of messages at once, and has no public way in before that. */
interface CallInsides {
  stream?: Readable;
  decompressMessage?: (frame: Buffer, encoding: string) => Buffer | Promise<Buffer>;
}

const FRAME_HEADER_BYTES = 5;

/** Must be the first interceptor, which alone gets the library's own call. Should its insides change, this does nothing. */
const withinMemory =
  (intake: Intake): ServerInterceptor =>
  (_method, call) => {
    const share = new MemoryShare();
    let [bytes, isOver] = [-FRAME_HEADER_BYTES, false];
    const refuse = ({ refused, message }: Refusal): void => {
      if (!isOver) call.sendStatus(errorFor(intake.refuse(refused, message)));
      isOver = true;
    };
    const insides = call as CallInsides;
    const timer = setTimeout(() => insides.stream?.destroy(), LIMITS.uploadSeconds * 1000).unref();
    insides.stream
      ?.on("data", (chunk: Buffer) => {
        const refusal = isOver ? null : share.growTo((bytes += chunk.length));
        if (refusal) refuse(refusal);
      })
      .once("end", () => clearTimeout(timer))
      .once("close", () => (clearTimeout(timer), share.release()));
    const asTheLibraryDoes = insides.decompressMessage?.bind(call);
    if (asTheLibraryDoes && insides.stream)
      insides.decompressMessage = async (frame, encoding) => {
        if (encoding !== "gzip" && encoding !== "deflate") return asTheLibraryDoes(frame, encoding);
        const body = await share.unzip(frame.subarray(FRAME_HEADER_BYTES));
        if (Buffer.isBuffer(body)) return body;
        refuse(body);
        return Buffer.alloc(0);
      };

    // A call that is refused here goes no further, and so is not counted again as broken off.
    const limited = new ServerInterceptingCall(call);
    limited.start = (next) =>
      call.start({
        onReceiveMetadata: (metadata) => next.onReceiveMetadata(metadata),
        onReceiveMessage(message) {
          if (!isOver) next.onReceiveMessage(message);
        },
        onReceiveHalfClose() {
          if (!isOver) next.onReceiveHalfClose();
        },
        onCancel() {
          if (!isOver) next.onCancel();
          isOver = true;
          share.release();
        },
      });
    return limited;
  };

/** The library refuses a message that announces too large a size before our handler runs. That must be counted too. */
const countUnread =
  (intake: Intake): ServerInterceptor =>
  (_method, call) => {
    let wasRead = false;
    return new ServerInterceptingCall(call, {
      start: (next) =>
        next({
          onReceiveMessage(message, pass) {
            wasRead = true;
            pass(message);
          },
          onCancel() {
            if (!wasRead)
              intake.refuse(
                "bad_request",
                `A gRPC request was over ${LIMITS.requestBytes / MIB} MiB, or was broken off`,
              );
          },
        }),
    });
  };

function errorFor({ refused, message }: Refusal): { code: status; details: string; metadata?: Metadata } {
  if (refused === "bad_request" || refused === "real_in_demo")
    return { code: status.INVALID_ARGUMENT, details: message };
  if (refused === "too_large") return { code: status.RESOURCE_EXHAUSTED, details: message };
  const retryInfo = RetryInfo.encode({ retryDelay: { seconds: RETRY_AFTER_SECONDS } }).finish();
  const details = [{ typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: retryInfo }];
  const metadata = new Metadata();
  metadata.set(
    "grpc-status-details-bin",
    Buffer.from(RpcStatus.encode({ code: status.UNAVAILABLE, message, details }).finish()),
  );
  return { code: status.UNAVAILABLE, details: message, metadata };
}
