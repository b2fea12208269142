import { ServerInterceptingCall, status, type Metadata, type ServerInterceptor } from "@grpc/grpc-js";
import { bearerIn, denialOf } from "../../lib/access/roles";
import type { Guarding } from "./guarding";

export const GRPC_CODE = {
  unauthorized: status.UNAUTHENTICATED,
  forbidden: status.PERMISSION_DENIED,
  too_many_requests: status.UNAVAILABLE,
};

/** Every gRPC method is an export. A refused call's message is never read. */
export const grpcGuard =
  ({ gate, onRefusedExport }: Guarding): ServerInterceptor =>
  (_method, call) => {
    let isRefused = false;
    const refuseIfDenied = async (metadata: Metadata): Promise<void> => {
      const { remoteAddress } = call.getConnectionInfo();
      const token = bearerIn(metadata.get("authorization")[0]?.toString());
      const denial = denialOf(await gate.byToken(token, remoteAddress), "ingest", token !== undefined);
      if (!denial) return;
      isRefused = true;
      onRefusedExport(remoteAddress ?? "an unknown address", denial);
      call.sendStatus({ code: GRPC_CODE[denial.code], details: denial.message });
    };

    // A responder could not hold back the cancellation, and the receiver would count the call again as broken off.
    const guarded = new ServerInterceptingCall(call);
    guarded.start = (next) =>
      call.start({
        onReceiveMetadata(metadata) {
          void refuseIfDenied(metadata).then(() => isRefused || next.onReceiveMetadata(metadata));
        },
        onReceiveMessage: (message) => next.onReceiveMessage(message),
        onReceiveHalfClose: () => next.onReceiveHalfClose(),
        onCancel() {
          if (!isRefused) next.onCancel();
        },
      });
    return guarded;
  };
