import Fastify from "fastify";
import { expect, it } from "vitest";
import { settingsSchema } from "../../lib/settings";
import { bearer, TOKEN, TOKENS } from "../../testing/access";
import { addErrorReplies } from "../http/errors";
import { Gate, sessionFor } from "./gate";
import { addGuard } from "./http-guard";

const gateWith = (settings) => new Gate(settingsSchema.parse(settings), { has: async () => false });
const from = (remoteAddress) => ({ headers: {}, headersDistinct: { "x-user": ["ann"] }, socket: { remoteAddress } });

it("keeps a route that names no audience for admins", async () => {
  const server = Fastify();
  addErrorReplies(server);
  await addGuard(server, { gate: gateWith({ tokens: TOKENS }), site: { hosts: [] } });
  server.get("/forgotten", () => "secret");
  const url = await server.listen({ host: "127.0.0.1", port: 0 });
  const statusFor = async (token) => (await fetch(`${url}/forgotten`, { headers: bearer(token) })).status;
  expect(await Promise.all([undefined, TOKEN.viewer, TOKEN.admin].map(statusFor))).toEqual([401, 403, 200]);
  await server.close();
});

it("honours a session in any process that has its token, until it ends", async () => {
  const endsAtMs = Date.now() + 3_600_000;
  const session = sessionFor(TOKEN.viewer, endsAtMs);
  const callerOf = (cookie, tokens = TOKENS) => gateWith({ tokens }).byRequest(from("127.0.0.1"), cookie);
  expect(await callerOf(session)).toEqual({ name: "the-viewer", role: "viewer", by: "cookie" });
  expect(await callerOf(session, [{ name: "the-viewer", role: "viewer", token: "replaced" }])).toBeNull();
  expect(await callerOf(session.replace(String(endsAtMs), String(endsAtMs + 1)))).toBeNull();
  expect(await callerOf(sessionFor(TOKEN.viewer, Date.now() - 1))).toBeNull();
  for (const cookie of [undefined, "", ".", "Infinity.", TOKEN.admin]) expect(await callerOf(cookie)).toBeNull();
});

it.each([
  ["192.0.2.7", "ann"],
  ["::ffff:192.0.2.7", "ann"],
  ["2001:db8::1", "ann"],
  ["192.0.2.17", undefined],
  ["2001:db8::2", undefined],
  ["127.0.0.1", undefined],
])("takes the user header from %s as %s", async (address, name) => {
  const gate = gateWith({ trustedProxy: { userHeader: "X-User", from: ["192.0.2.0/28", "2001:db8::1"] } });
  expect((await gate.byRequest(from(address), undefined))?.name).toBe(name);
});
