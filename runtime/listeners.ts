import { isIPv6, type AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import Fastify, { type FastifyBaseLogger, type FastifyInstance } from "fastify";
import type { PlatformFeed } from "../collector/platforms/feed";
import { addWebhookRoutes } from "../collector/platforms/webhooks";
import { trackConnections } from "../collector/receive/closing";
import { listenForGrpc } from "../collector/receive/grpc-receiver";
import { addOtlpRoutes } from "../collector/receive/http-receiver";
import type { Receivers } from "../collector/receive/receivers";
import { InputError, messageOf } from "../lib/base/errors";
import { grpcGuard } from "../server/access/grpc-guard";
import { addGuard, addRoutesFor } from "../server/access/http-guard";
import { addApiRoutes } from "../server/http/api";
import { addDashboard } from "../server/http/dashboard";
import { addErrorReplies, replyWithError } from "../server/http/errors";
import { addHealthRoutes } from "../server/http/health";
import type { ApiParts } from "../server/http/parts";
import { addMcpRoute } from "../server/mcp/route";
import { cautionFor, guardingFor } from "./guarding";
import type { Running } from "./running";
import type { Listening } from "./serve-options";
import { loadTls, type Tls } from "./tls-files";

export interface Addresses {
  url: string;
  /** Where this process sends its own spans. It is `url` unless that has TLS, whose certificate names another host. */
  ownUrl: string;
  /** Absent without the receiver role. */
  otlp: { httpUrl: string; grpcAddress: string } | undefined;
  /** What the user must know of who can reach it. */
  caution: string | undefined;
}

interface Served {
  receivers?: Receivers;
  feeds?: PlatformFeed[];
  api: ApiParts | undefined;
}

interface Endpoint {
  host: string;
  port: number;
  tls?: Tls;
}

/** The build puts the dashboard beside the folder of the bundled command. */
const DASHBOARD_FILES = fileURLToPath(new URL("../dashboard", import.meta.url));

const addressOf = (host: string, port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

export async function startListeners(
  running: Running,
  listening: Listening,
  { receivers, feeds, api }: Served,
): Promise<Addresses> {
  const { host, ports } = listening;
  const caution = cautionFor(running.settings, listening);
  const tls = await loadTls(listening, running.log);
  const guarding = guardingFor(running, listening);

  const listen = async (flag: string, { host, port, tls }: Endpoint, api?: ApiParts): Promise<string> => {
    const loggerInstance: FastifyBaseLogger = running.log;
    const server: FastifyInstance = Fastify({ loggerInstance, frameworkErrors: replyWithError, https: tls ?? null });
    addErrorReplies(server);
    await addGuard(server, guarding);
    addHealthRoutes(server, running.db.read, running.registry);
    if (receivers) await addRoutesFor(server, "ingest", (scope) => addOtlpRoutes(scope, receivers));
    // A webhook proves itself by its signature.
    if (feeds) await addRoutesFor(server, "probe", (scope) => addWebhookRoutes(scope, feeds, running.problems));
    if (api) {
      addApiRoutes(server, api);
      addMcpRoute(server, api, listening.publicUrl);
      await addDashboard(server, DASHBOARD_FILES, api.settings);
    }
    const closeInTime = trackConnections(server.server);
    await server.listen({ host, port }).catch(explainListenFailure(flag, addressOf(host, port)));
    running.onClose(() => closeInTime(() => server.close()));
    return `${tls ? "https" : "http"}://${addressOf(host, (server.server.address() as AddressInfo).port)}`;
  };

  let otlp: Addresses["otlp"];
  if (receivers) {
    const httpUrl = await listen("--otlp-http-port", { host, port: ports.otlpHttpPort, tls });
    const address = addressOf(host, ports.otlpGrpcPort);
    const grpc = await listenForGrpc(
      { host, port: ports.otlpGrpcPort, tls, guard: grpcGuard(guarding) },
      receivers,
    ).catch(explainListenFailure("--otlp-grpc-port", address));
    running.onClose(() => grpc.close());
    otlp = { httpUrl, grpcAddress: addressOf(host, grpc.port) };
  }
  const url = await listen("--port", { host, port: ports.port, tls }, api);
  const ownUrl = tls && listening.sendsToItself ? await listen("--port", { host: "127.0.0.1", port: 0 }) : url;
  return { url, ownUrl, otlp, caution };
}

const explainListenFailure =
  (flag: string, address: string) =>
  (error: unknown): never => {
    const reason = messageOf(error).includes("EADDRINUSE") ? "the port is in use" : messageOf(error);
    throw new InputError(
      `Cannot listen on ${address}: ${reason}. Choose another ${flag} (0 picks a free one) or --host.`,
    );
  };
