// Decides on every HTTP request from its headers, before its body is read.
import fastifyCookie from "@fastify/cookie";
import helmet from "@fastify/helmet";
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { bearerIn, denialOf, type Caller, type Denial } from "../../lib/access/roles";
import type { AccessRole } from "../../lib/access/settings";
import { siteDenial } from "../../lib/access/sites";
import { GRPC_CODES } from "../../lib/otlp/grpc-codes";
import { RpcStatus } from "../../lib/otlp/messages";
import { ApiError, STATUS } from "../http/errors";
import { SESSION_COOKIE, type Gate } from "./gate";
import type { Guarding } from "./guarding";

/** A `probe` is for anyone, under any host name. `dashboard` is the static files. */
type Audience = AccessRole | "anyone" | "probe" | "dashboard";

declare module "fastify" {
  interface FastifyContextConfig {
    /** A route that names none is for admins, so that forgetting it opens nothing. */
    audience?: Audience;
  }
  interface FastifyInstance {
    gate: Gate;
  }
  interface FastifyRequest {
    caller: Caller | null;
  }
}

/** What the sign-in form needs to draw itself. */
const PUBLIC_FILES = /^\/(_next\/static\/|icon\.svg|favicon\.ico)/;

export async function addGuard(server: FastifyInstance, { gate, site, onRefusedExport }: Guarding): Promise<void> {
  await server.register(helmet, {
    // Pages get a policy of their own. Nothing else may run or load anything.
    contentSecurityPolicy: { useDefaults: false, directives: { defaultSrc: "'none'", frameAncestors: "'none'" } },
    frameguard: { action: "deny" },
    // It would bind every other port of the host name, which is not ours to decide.
    strictTransportSecurity: false,
  });
  await server.register(fastifyCookie);
  server.decorateRequest("caller", null);
  server.decorate("gate", gate);
  server.addHook("onRequest", async (request, reply) => {
    if (request.routeOptions.config.audience === "probe") return;
    const identity = await gate.byRequest(request.raw, request.cookies[SESSION_COOKIE]);
    const caller = (request.caller = identity === "too_many_guesses" ? null : identity);
    const audience = audienceOf(request);
    if (audience === "probe") return;
    const needed = audience === "dashboard" ? "viewer" : audience;
    const showedToken = bearerIn(request.headers.authorization) !== undefined;
    const byRole = needed === "anyone" ? undefined : denialOf(identity, needed, showedToken);
    // Another site cannot make a browser send a token, so a caller with one may use any name for this server.
    const bySite = caller?.by === "token" ? undefined : siteDenial(request.headers, site);
    const wantsPage = audience === "dashboard" && request.headers.accept?.includes("text/html");
    const denial = wantsPage ? (bySite ?? byRole) : (byRole ?? bySite);
    if (!denial) return;

    if (denial.code === "unauthorized") reply.header("www-authenticate", 'Bearer realm="Turnscope"');
    if (denial.code === "too_many_requests") reply.header("retry-after", 5);
    if (wantsPage && !bySite) return showSignIn(reply, denial);
    if (audience !== "ingest") throw new ApiError(denial.code, denial.message);
    onRefusedExport(request.ip, denial);
    return refuseExport(reply, denial);
  });
}

/** For routes that another part adds. */
export const addRoutesFor = async (
  server: FastifyInstance,
  audience: Audience,
  addRoutes: (scope: FastifyInstance) => Promise<void> | void,
): Promise<void> => {
  await server.register(async (scope) => {
    scope.addHook("onRoute", (route) => {
      route.config = { ...route.config, audience };
    });
    await addRoutes(scope);
  });
};

function audienceOf({ is404, routeOptions, caller, url }: FastifyRequest): Audience {
  // An exporter with the right token and the wrong path should hear about the path.
  if (is404) return caller ? "anyone" : "viewer";
  const { audience = "admin" } = routeOptions.config;
  if (audience !== "dashboard") return audience;
  if (url.startsWith("/api/")) return "viewer";
  return PUBLIC_FILES.test(url) ? "anyone" : audience;
}

/** Pages hold no data, and each shows the sign-in form in place. So the page is sent, under the refusal's status. */
function showSignIn(reply: FastifyReply, { code }: Denial): void {
  const { headers } = reply.request;
  // Or a browser that has the page would get no body.
  delete headers["if-none-match"];
  delete headers["if-modified-since"];
  delete headers.range;
  reply.code(STATUS[code]);
}

/** OTLP's errors are a google.rpc.Status, in the request's own content type. */
function refuseExport(reply: FastifyReply, { code, message }: Denial): FastifyReply {
  const status = { code: GRPC_CODES[code], message };
  reply.code(STATUS[code]);
  if (!/protobuf/i.test(reply.request.headers["content-type"] ?? "")) return reply.send(status);
  return reply.type("application/x-protobuf").send(Buffer.from(RpcStatus.encode(status).finish()));
}
