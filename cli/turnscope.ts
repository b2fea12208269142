// Wires storage, collector and server into one running process.
import { isIPv6, type AddressInfo } from "node:net";
import { fileURLToPath } from "node:url";
import Fastify, { type FastifyBaseLogger, type FastifyInstance } from "fastify";
import { Gauge, Registry } from "prom-client";
import { fixedAdmission, Trial } from "../collector/admission";
import { Builder } from "../collector/builder";
import { listenForGrpc } from "../collector/grpc-receiver";
import { addOtlpRoutes } from "../collector/http-receiver";
import { Intake } from "../collector/intake";
import { ProblemLog } from "../collector/problem-log";
import { SpanWriter } from "../collector/span-writer";
import { openDatabase, type Database, type Location } from "../db/database";
import { receiversLookupHash } from "../db/lookup-secrets";
import { holdsRealSpans, removeSimulated } from "../db/simulated";
import { insertSpans } from "../db/spans";
import { contentFilter } from "../lib/content";
import { InputError, messageOf } from "../lib/errors";
import type { Settings } from "../lib/settings";
import { addApiRoutes } from "../server/api";
import { addDashboard } from "../server/dashboard";
import { addErrorReplies, replyWithError } from "../server/errors";
import { addHealthRoutes } from "../server/health";
import type { DataKind } from "./data-directory";
import { createLog } from "./log";
import type { Ports, Role } from "./serve-options";

export interface Plan {
  location: Location;
  settings: Settings;
  host: string;
  ports: Ports;
  roles: readonly Role[];
  holds: DataKind;
}

export interface Turnscope {
  url: string;
  /** Absent without the receiver role. */
  otlp: { httpUrl: string; grpcAddress: string } | undefined;
  db: Database;
  builder: Builder | undefined;
  /** Stops taking requests, finishes those under way, and closes storage. */
  close(): Promise<void>;
}

/** The build puts the dashboard beside the folder of the bundled command. */
const DASHBOARD_FILES = fileURLToPath(new URL("../dashboard", import.meta.url));

export async function startTurnscope({ location, settings, host, ports, roles, holds }: Plan): Promise<Turnscope> {
  const log = createLog();
  const registry = new Registry();
  const db = await openDatabase(location);
  const closers = [() => db.close()];
  const close = async (): Promise<void> => {
    while (closers.length > 0) await closers.pop()?.();
  };
  const addressAt = (port: number): string => `${isIPv6(host) ? `[${host}]` : host}:${port}`;

  const listen = async (
    flag: string,
    port: number,
    addRoutes: (server: FastifyInstance) => Promise<void>,
  ): Promise<string> => {
    const loggerInstance: FastifyBaseLogger = log;
    const server = Fastify({ loggerInstance, frameworkErrors: replyWithError });
    addErrorReplies(server);
    addHealthRoutes(server, db.read, registry);
    await addRoutes(server);
    await server.listen({ host, port }).catch(explainListenFailure(flag, addressAt(port)));
    closers.push(() => server.close());
    return `http://${addressAt((server.server.address() as AddressInfo).port)}`;
  };

  try {
    const problems = new ProblemLog(db.build, log, registry);
    closers.push(() => problems.close());
    const builder = roles.includes("builder") ? new Builder(db.build, settings, problems, log) : undefined;
    if (builder) {
      const help = "Stored spans that the builder has not reached.";
      const backlog: Gauge = new Gauge({
        name: "turnscope_builder_backlog_spans",
        help,
        registers: [registry],
        collect: () => backlog.set(builder.backlog),
      });
      builder.start();
      closers.push(() => builder.stop());
    }

    const writer = new SpanWriter((spans, receivedMs) => insertSpans(db.ingest, spans, receivedMs));
    const isOnTrial = holds === "real" && "directory" in location && !(await holdsRealSpans(db.read));
    const clear = (): Promise<void> => removeSimulated(db.build);
    const admission = isOnTrial
      ? new Trial(() => writer.drained().then(() => builder?.alone(clear) ?? clear()))
      : fixedAdmission(holds === "simulated");
    const isBuilderLagging = (): boolean => builder?.isLagging ?? false;
    const intake = roles.includes("receiver")
      ? new Intake({
          writer,
          removeContent: contentFilter(
            settings,
            settings.lookupKeys.length > 0 ? await receiversLookupHash(db.ingest) : undefined,
          ),
          problems,
          isBuilderLagging,
          admission,
          registry,
        })
      : undefined;

    let otlp: Turnscope["otlp"];
    if (intake) {
      const httpUrl = await listen("--otlp-http-port", ports.otlpHttpPort, (server) => addOtlpRoutes(server, intake));
      const address = addressAt(ports.otlpGrpcPort);
      const grpc = await listenForGrpc(address, intake).catch(explainListenFailure("--otlp-grpc-port", address));
      closers.push(() => grpc.close());
      otlp = { httpUrl, grpcAddress: addressAt(grpc.port) };
    }
    const url = await listen("--port", ports.port, async (server) => {
      if (intake) await addOtlpRoutes(server, intake);
      if (!roles.includes("api")) return;
      addApiRoutes(server, {
        db: db.read,
        settings,
        takesSimulated: () => admission.takesSimulated,
        unsavedProblems: () => problems.unsaved,
        rebuildPage: builder && ((cursor) => builder.rebuildPage(cursor)),
      });
      await addDashboard(server, DASHBOARD_FILES);
    });
    return { url, otlp, db, builder, close };
  } catch (error) {
    await close();
    throw error;
  }
}

const explainListenFailure =
  (flag: string, address: string) =>
  (error: unknown): never => {
    const reason = messageOf(error).includes("EADDRINUSE") ? "the port is in use" : messageOf(error);
    throw new InputError(
      `Cannot listen on ${address}: ${reason}. Choose another ${flag} (0 picks a free one) or --host.`,
    );
  };
