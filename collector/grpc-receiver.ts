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
import { ExportResponse, RetryInfo, RpcStatus } from "../lib/otlp/messages";
import { MetricsResponse } from "../lib/otlp/metric-messages";
import { decodeMetricsProtobuf } from "../lib/otlp/metrics";
import { decodeProtobuf } from "../lib/otlp/request";
import { MAX_REQUEST_BYTES, RETRY_AFTER_SECONDS, type Acceptance, type Intake, type Refusal } from "./intake";
import type { MetricsAcceptance } from "./metrics-intake";
import type { Receivers } from "./receivers";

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
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    interceptors: [...guards, countUnread(intake)],
  });
  addExport(server, "trace.v1.TraceService", ExportResponse, (body) => intake.receive(() => decodeProtobuf(body)));
  addExport(server, "metrics.v1.MetricsService", MetricsResponse, (body) =>
    metrics.receive((isWanted) => decodeMetricsProtobuf(body, isWanted)),
  );
  const port = await new Promise<number>((resolve, reject) => {
    server.bindAsync(address, credentials, (error, bound) => (error ? reject(error) : resolve(bound)));
  });
  return { port, close: () => new Promise((resolve) => server.tryShutdown(() => resolve())) };
}

/** The library refuses a message that is too large or badly zipped before our handler runs. That must be counted too. */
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
                `A gRPC request was over ${MAX_REQUEST_BYTES / 2 ** 20} MiB, badly zipped or broken off`,
              );
          },
        }),
    });
  };

function errorFor({ refused, message }: Refusal): { code: status; details: string; metadata?: Metadata } {
  if (refused === "bad_request") return { code: status.INVALID_ARGUMENT, details: message };
  const retryInfo = RetryInfo.encode({ retryDelay: { seconds: RETRY_AFTER_SECONDS } }).finish();
  const details = [{ typeUrl: "type.googleapis.com/google.rpc.RetryInfo", value: retryInfo }];
  const metadata = new Metadata();
  metadata.set(
    "grpc-status-details-bin",
    Buffer.from(RpcStatus.encode({ code: status.UNAVAILABLE, message, details }).finish()),
  );
  return { code: status.UNAVAILABLE, details: message, metadata };
}
