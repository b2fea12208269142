import { execFileSync } from "node:child_process";
import { request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { request as httpsRequest, type RequestOptions } from "node:https";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { scratchFile, scratchFolder } from "./command";

export const TOKEN = { ingest: "ingest+/=,%0123456789", viewer: "viewer-0123456789", admin: "admin-01234567890" };
export const TOKENS = Object.entries(TOKEN).map(([role, token]) => ({ name: `the-${role}`, role, token }));

export const bearer = (token?: string): Record<string, string> => (token ? { authorization: `Bearer ${token}` } : {});

/** Unlike `fetch`, it can set Host, choose its own address and trust a certificate. */
export const ask = (url: string, { body, ...options }: RequestOptions & { body?: string | Buffer } = {}) =>
  new Promise<{ status?: number; headers: IncomingHttpHeaders; body: Buffer }>((resolve, reject) => {
    (url.startsWith("https:") ? httpsRequest : httpRequest)(url, { agent: false, ...options }, (response) => {
      const { statusCode: status, headers } = response;
      buffer(response).then((body) => resolve({ status, headers, body }), reject);
    })
      .on("error", reject)
      .end(body);
  });

/** Resolves with gRPC's status code. */
export function exportByGrpc(
  address: string,
  body: Buffer,
  token?: string,
  { signal = "trace", ca }: { signal?: string; ca?: Buffer } = {},
) {
  const client = new Client(address, ca ? credentials.createSsl(ca) : credentials.createInsecure());
  const service = signal === "trace" ? "TraceService" : "MetricsService";
  const path = `/opentelemetry.proto.collector.${signal}.v1.${service}/Export`;
  const metadata = Metadata.fromHttp2Headers(bearer(token));
  const asIs = (bytes: Buffer) => bytes;
  return new Promise<number>((resolve) =>
    client.makeUnaryRequest(path, asIs, asIs, body, metadata, (error) => resolve(error?.code ?? 0)),
  ).finally(() => client.close());
}

/** A new self-signed certificate for this machine. */
export function certificate(keyFlags = ["-nodes"], address = "127.0.0.1") {
  const folder = scratchFolder();
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -days 1 -subj /CN=localhost".split(" ");
  const names = ["-addext", `subjectAltName=${address === "127.0.0.1" ? "DNS:localhost," : ""}IP:${address}`];
  execFileSync("openssl", [...request, ...names, ...keyFlags, "-out", cert, "-keyout", key], { stdio: "pipe" });
  return { cert, key };
}

/** JSON is YAML too. */
export const configFile = (settings: object) => scratchFile("turnscope.json", JSON.stringify(settings));
