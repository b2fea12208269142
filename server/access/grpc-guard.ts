import { bearerIn, denialOf, type Denial } from "../../lib/access/roles";
import type { Guarding } from "./guarding";

/** Every gRPC method is an export. */
export const grpcGuard =
  ({ gate, onRefusedExport }: Guarding) =>
  async (authorization: string | undefined, remoteAddress: string | undefined): Promise<Denial | undefined> => {
    const token = bearerIn(authorization);
    const denial = denialOf(await gate.byToken(token, remoteAddress), "ingest", token !== undefined);
    if (denial) onRefusedExport(remoteAddress ?? "an unknown address", denial);
    return denial;
  };
