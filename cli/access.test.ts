import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";
import { request } from "node:http";
import { status } from "@grpc/grpc-js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { ROUTES } from "../lib/api/routes";
import { RpcStatus } from "../lib/otlp/messages";
import { ask, bearer, certificate, configFile, exportByGrpc, TOKEN, TOKENS } from "../testing/access";
import { cleanUp, FREE_PORTS, scratchFolder, serve, start, turnscope } from "../testing/command";
import { fixture } from "../testing/fixtures";

afterAll(cleanUp);

const JSON_TYPE = { "content-type": "application/json" };
const PROTOBUF = readFileSync(fixture("pipecat/A/002.pb"));
const SAMPLE = fixture("kit/conversation.otlp.json");
/** Nobody, a stranger, and then each role. */
const CALLERS = [undefined, "not-a-token", TOKEN.ingest, TOKEN.viewer, TOKEN.admin];
const forEachCaller = (attempt) => Promise.all(CALLERS.map(attempt));

describe("with tokens", () => {
  let server;
  const statusOf = async (path, options) => (await ask(server.url + path, options)).status;
  const read = async (path, headers = bearer(TOKEN.viewer)) =>
    JSON.parse((await ask(`${server.url}/api/v1/${path}`, { headers })).body);
  beforeAll(async () => {
    const trustedProxy = { userHeader: "X-Forwarded-User", from: ["127.0.0.0/30"], admins: ["zoë"] };
    server = await serve(scratchFolder(), "--config", configFile({ tokens: TOKENS, trustedProxy }));
  });

  it("takes exports from ingest and admin alone, and shows each refusal once", async () => {
    for (const url of [server.otlpUrl, `${server.url}/v1/traces`]) {
      const post = (token) => ask(url, { method: "POST", body: "{}", headers: { ...JSON_TYPE, ...bearer(token) } });
      expect((await forEachCaller(post)).map(({ status }) => status)).toEqual([401, 401, 200, 403, 200]);
    }
    const { UNAUTHENTICATED, PERMISSION_DENIED, OK } = status;
    expect(await forEachCaller((token) => exportByGrpc(server.grpcAddress, PROTOBUF, token))).toEqual([
      ...[UNAUTHENTICATED, UNAUTHENTICATED, OK, PERMISSION_DENIED, OK],
    ]);
    expect(await statusOf("/v1/metrics", { method: "POST" })).toBe(401);
    const headers = { "content-type": "application/x-protobuf", ...bearer(TOKEN.viewer) };
    const refusal = await ask(server.otlpUrl, { method: "POST", body: PROTOBUF, headers });
    const message = 'This needs the ingest or admin role, and "the-viewer" has the viewer role.';
    expect(RpcStatus.decode(refusal.body)).toMatchObject({ code: PERMISSION_DENIED, message });
    await expect
      .poll(async () => (await read("status")).problems)
      .toMatchObject([{ times: 11, example: `Refused from 127.0.0.1. ${message}` }]);
  });

  it("guards every route of the API", async () => {
    // The bad time stops most handlers before their queries.
    const open = [];
    for (const [name, { method, path, role }] of Object.entries(ROUTES)) {
      const statusFor = (token) =>
        statusOf(`${path.replace(":id", "x")}?from=never`, { method, headers: bearer(token) });
      if ((await statusFor()) !== 401) {
        open.push(name);
        continue;
      }
      expect([await statusFor("not-a-token"), await statusFor(TOKEN.ingest)], name).toEqual([401, 403]);
      const isForAdmins = role === "admin" || (method !== "GET" && role !== "viewer");
      expect((await statusFor(TOKEN.viewer)) === 403, name).toBe(isForAdmins);
    }
    expect(open).toEqual(["session", "signIn", "signOut"]);
    expect(await statusOf("/api/v1/rebuild", { method: "POST", headers: bearer(TOKEN.admin) })).toBe(200);
    expect(await read("summary", {})).toEqual({ error: { code: "unauthorized", message: expect.any(String) } });
  });

  it.each([
    ["/healthz", [200, 200, 200, 200, 200]],
    ["/readyz", [200, 200, 200, 200, 200]],
    ["/icon.svg", [200, 200, 200, 200, 200]],
    ["/metrics", [401, 401, 403, 200, 200]],
    ["/api/v1/openapi.json", [401, 401, 403, 200, 200]],
    ["/%61pi/v1/summary", [401, 401, 403, 200, 200]],
    ["/api/v1/nothing", [401, 401, 403, 404, 404]],
    ["/turns/", [401, 401, 403, 200, 200]],
  ])("answers GET %s by role, to programs and browsers alike", async (path, wanted) => {
    for (const accept of ["*/*", "text/html"]) {
      const replies = await forEachCaller((token) => ask(server.url + path, { headers: { accept, ...bearer(token) } }));
      expect(replies.map(({ status }) => status)).toEqual(wanted);
      const isPage = accept === "text/html" && path === "/turns/";
      if (wanted[0] === 401 && !isPage) expect(JSON.parse(replies[0].body).error.code).toBe("unauthorized");
    }
  });

  it("refuses before the body has come", async () => {
    const unfinished = request(server.otlpUrl, { method: "POST", headers: { ...JSON_TYPE, "content-length": 1e6 } });
    const response = await new Promise((resolve) => unfinished.on("response", resolve).flushHeaders());
    expect([response.statusCode, response.headers["www-authenticate"]]).toEqual([401, 'Bearer realm="Turnscope"']);
    unfinished.destroy();
  });

  it("signs in with a cookie that does not hold the token, and that another site cannot use", async () => {
    const signIn = (token = "") =>
      ask(`${server.url}/api/v1/session`, { method: "POST", body: JSON.stringify({ token }), headers: JSON_TYPE });
    const replies = await forEachCaller((token) => signIn(token));
    expect(replies.map(({ status, headers }) => [status, "set-cookie" in headers])).toEqual([
      ...[
        [401, false],
        [401, false],
        [403, false],
        [200, true],
        [200, true],
      ],
    ]);
    const [setCookie] = replies[4].headers["set-cookie"];
    expect(setCookie).toMatch(/; HttpOnly; SameSite=Lax$/);
    expect(setCookie).not.toContain(TOKEN.admin);
    const rebuild = (headers) =>
      statusOf("/api/v1/rebuild", { method: "POST", headers: { cookie: setCookie.split(";")[0], ...headers } });
    expect([await rebuild({ origin: server.url }), await rebuild({ origin: "http://127.0.0.1:1" })]).toEqual([
      200, 403,
    ]);
  });

  it("lets a caller with a token use any name for the server", async () => {
    expect(await statusOf("/metrics", { headers: { host: "turnscope:4319", ...bearer(TOKEN.viewer) } })).toBe(200);
  });

  it("believes the proxy's user header", async () => {
    const callerFor = async (user) =>
      (await read("session", { "x-forwarded-user": user, ...bearer("its-own") })).caller;
    expect(await callerFor("ann")).toEqual({ name: "ann", role: "viewer", by: "proxy" });
    expect(await callerFor(Buffer.from("zoë").toString("latin1"))).toMatchObject({ name: "zoë", role: "admin" });
    expect([await callerFor(""), await callerFor(["ann", "bob"])]).toEqual([null, null]);
  });

  it("is reached by commands with --token", async () => {
    const [refused, imported] = await Promise.all([
      turnscope("import", SAMPLE, "--url", server.url),
      turnscope("import", SAMPLE, "--url", server.url, "--token", `${TOKEN.ingest}\n`),
    ]);
    expect(refused).toMatchObject({ status: 2, stderr: expect.stringMatching(/401.*--token/) });
    expect(imported).toMatchObject({ status: 0, stdout: expect.stringContaining("Imported 88 spans") });
  });
});

describe("without tokens", () => {
  it("answers only to its own names and pages, but to any probe", async () => {
    const server = await serve(
      scratchFolder(),
      "--public-url",
      "https://voice.example",
      "--allowed-hosts",
      "Turnscope",
    );
    const statusOf = async (path, headers, method = "GET") =>
      (await ask(server.url + path, { method, headers })).status;
    const hosts = ["localhost:1", "voice.example", "turnscope:4319", "rebound.example"];
    for (const path of ["/api/v1/summary", "/metrics", "/"])
      expect(await Promise.all(hosts.map((host) => statusOf(path, { host })))).toEqual([200, 200, 200, 403]);
    expect(await statusOf("/", { host: "rebound.example", accept: "text/html", ...bearer("any") })).toBe(403);
    expect(await statusOf("/readyz", { host: "rebound.example" })).toBe(200);
    for (const path of ["/api/v1/rebuild", "/v1/traces"])
      expect(await statusOf(path, { origin: "https://other.example" }, "POST")).toBe(403);
    expect(await statusOf("/api/v1/rebuild", { origin: "https://voice.example" }, "POST")).toBe(200);
  });

  it("does not listen beyond loopback, even if the variable that allows it says false", async () => {
    const args = ["serve", "--data-dir", scratchFolder(), ...FREE_PORTS, "--host", "0.0.0.0"];
    await expect(start(args, { TURNSCOPE_ALLOW_ANONYMOUS: "false" })).rejects.toThrow(/tokens.*--allow-anonymous/);
  });
});

it("speaks TLS on all three ports", async () => {
  const { cert, key } = certificate();
  const ca = readFileSync(cert);
  const config = configFile({ tokens: TOKENS });
  const server = await serve(scratchFolder(), "--tls-cert", cert, "--tls-key", key, "--config", config);
  const post = (url, body, headers) => ask(url, { method: "POST", ca, body, headers: { ...JSON_TYPE, ...headers } });

  expect([server.url, server.otlpUrl].map((url) => new URL(url).protocol)).toEqual(["https:", "https:"]);
  expect((await post(server.otlpUrl, "{}", bearer(TOKEN.ingest))).status).toBe(200);
  const address = server.grpcAddress.replace("127.0.0.1", "localhost");
  expect(await exportByGrpc(address, PROTOBUF, TOKEN.ingest, { ca })).toBe(status.OK);
  expect(await exportByGrpc(address, PROTOBUF, TOKEN.ingest)).toBe(status.UNAVAILABLE);
  const signedIn = await post(`${server.url}/api/v1/session`, JSON.stringify({ token: TOKEN.viewer }));
  expect(signedIn.headers["set-cookie"][0]).toContain("; Secure");
  expect((await turnscope("import", SAMPLE, "--url", server.url)).stderr).toContain("NODE_EXTRA_CA_CERTS");

  // Neither a client that has sent nothing, nor one that stopped in its handshake, keeps it from ending.
  for (const port of [new URL(server.url).port, address.split(":")[1]])
    for (const text of ["", "\x16\x03"]) {
      const socket = connect(port, "127.0.0.1").on("error", () => undefined);
      await once(socket, "connect");
      socket.write(text);
    }
  expect(await server.stop()).toBe(0);
});
