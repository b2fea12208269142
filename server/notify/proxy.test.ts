import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import https from "node:https";
import tls from "node:tls";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { certificate } from "../../testing/access";
import { cleanUp } from "../../testing/command";
import { post } from "./post";
import { proxyAgentFor } from "./proxy";

let proxy, asked;
beforeEach(async () => {
  asked = [];
  proxy = createServer((request, response) => (asked.push(`${request.method} ${request.url}`), response.end()));
  proxy.on("connect", (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    socket.on("error", () => undefined);
    if (!request.url.startsWith("hangs")) socket.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  for (const name of Object.keys(process.env)) if (/proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const name of ["HTTP_PROXY", "HTTPS_PROXY"]) vi.stubEnv(name, `http://127.0.0.1:${proxy.address().port}`);
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  proxy.close();
  return cleanUp();
});

it("sends through the proxy, says when it refuses, and gives up on one that hangs", async () => {
  const errorOf = async (url, timeoutMs = 30_000) => (await post({ url, body: "{}" }, { timeoutMs })).error;
  expect(await errorOf("http://hooks.invalid/page")).toBeNull();
  expect(await errorOf("https://hooks.invalid/secret")).toContain("The proxy answered 407");
  expect(await errorOf("https://hangs.invalid/", 500)).toContain("no reply");
  expect(asked.slice(0, 2)).toEqual(["POST http://hooks.invalid/page", "CONNECT hooks.invalid:443"]);
});

it("goes straight to this machine, and to what NO_PROXY lists", () => {
  vi.stubEnv("NO_PROXY", ".corp.invalid");
  const hosts = ["localhost", "127.0.0.1", "am.corp.invalid", "hooks.invalid"];
  const isDirect = (host) => proxyAgentFor(new URL(`https://${host}`), new AbortController().signal) === undefined;
  expect(hosts.map(isDirect)).toEqual([true, true, true, false]);
});

it("checks the certificate of a receiver that goes by its IP address, through a proxy given with no scheme", async () => {
  const [cert, key] = Object.values(certificate(undefined, "192.0.2.1")).map((file) => readFileSync(file));
  const receiver = https.createServer({ cert, key }, (_, response) => response.end());
  proxy.removeAllListeners("connect").on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    receiver.emit("connection", socket);
  });
  const { createSecureContext } = tls;
  vi.spyOn(tls, "createSecureContext").mockImplementation((options) => createSecureContext({ ...options, ca: cert }));
  vi.stubEnv("HTTPS_PROXY", `127.0.0.1:${proxy.address().port}`);
  const errorOf = async (url) => (await post({ url, body: "{}" }, { timeoutMs: 30_000 })).error;
  expect(await errorOf("https://192.0.2.1/")).toBeNull();
  expect(await errorOf("https://192.0.2.2/")).toContain("certificate is not trusted");
});
