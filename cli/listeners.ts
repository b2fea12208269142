import { isIPv6, type AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import Fastify, { type FastifyBaseLogger, type FastifyInstance } from "fastify";
import { listenForGrpc } from "../collector/grpc-receiver";
import { addOtlpRoutes } from "../collector/http-receiver";
import type { Receivers } from "../collector/receivers";
import { InputError, messageOf } from "../lib/errors";
import { addApiRoutes } from "../server/api";
import { addDashboard } from "../server/dashboard";
import { addErrorReplies, replyWithError } from "../server/errors";
import { addHealthRoutes } from "../server/health";
import type { ApiParts } from "../server/parts";
import type { Running } from "./running";
import type { Ports } from "./serve-options";

export interface Listening {
  host: string;
  ports: Ports;
  /** Where people reach the dashboard, if not at the address that it listens on. */
  publicUrl?: string;
}

export interface Addresses {
  url: string;
  /** Absent without the receiver role. */
  otlp: { httpUrl: string; grpcAddress: string } | undefined;
}

interface Served {
  receivers: Receivers | undefined;
  api: ApiParts | undefined;
}

/** The build puts the dashboard beside the folder of the bundled command. */
const DASHBOARD_FILES = fileURLToPath(new URL("../dashboard", import.meta.url));

export async function startListeners(
  running: Running,
  { host, ports }: Listening,
  { receivers, api }: Served,
): Promise<Addresses> {
  const addressAt = (port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const listen = async (
    flag: string,
    port: number,
    addRoutes: (server: FastifyInstance) => Promise<void>,
  ): Promise<string> => {
    const loggerInstance: FastifyBaseLogger = running.log;
    const server = Fastify({ loggerInstance, frameworkErrors: replyWithError });
    addErrorReplies(server);
    addHealthRoutes(server, running.db.read, running.registry);
    await addRoutes(server);
    await server.listen({ host, port }).catch(explainListenFailure(flag, addressAt(port)));
    running.onClose(() => server.close());
    return `http://${addressAt((server.server.address() as AddressInfo).port)}`;
  };

  let otlp: Addresses["otlp"];
  if (receivers) {
    const httpUrl = await listen("--otlp-http-port", ports.otlpHttpPort, (server) => addOtlpRoutes(server, receivers));
    const address = addressAt(ports.otlpGrpcPort);
    const grpc = await listenForGrpc(address, receivers).catch(explainListenFailure("--otlp-grpc-port", address));
    running.onClose(() => grpc.close());
    otlp = { httpUrl, grpcAddress: addressAt(grpc.port) };
  }
  const url = await listen("--port", ports.port, async (server) => {
    if (receivers) await addOtlpRoutes(server, receivers);
    if (!api) return;
    addApiRoutes(server, api);
    await addDashboard(server, DASHBOARD_FILES);
  });
  return { url, otlp };
}

const explainListenFailure =
  (flag: string, address: string) =>
  (error: unknown): never => {
    const reason = messageOf(error).includes("EADDRINUSE") ? "the port is in use" : messageOf(error);
    throw new InputError(
      `Cannot listen on ${address}: ${reason}. Choose another ${flag} (0 picks a free one) or --host.`,
    );
  };
