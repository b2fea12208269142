import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, it } from "vitest";
import { DEFAULT_SETTINGS } from "../lib/settings";
import { cautionFor } from "../runtime/guarding";
import { loadTls } from "../runtime/tls-files";
import { certificate, TOKENS } from "../testing/access";
import { cleanUp, scratchFile } from "../testing/command";
import { ROOT } from "../testing/fixtures";
import { parseSettings } from "./config/config";

afterAll(cleanUp);

it.each(["127.0.0.1", "127.8.0.1", "localhost", "::1"])("takes %s as loopback", (host) => {
  expect(cautionFor(DEFAULT_SETTINGS, { host })).toBeUndefined();
});

it.each(["0.0.0.0", "::", "", "192.0.2.1", "127.example.com", "2001:db8::1"])(
  "needs tokens or the flag on %j",
  (host) => {
    const withTokens = { ...DEFAULT_SETTINGS, tokens: TOKENS };
    expect(() => cautionFor(DEFAULT_SETTINGS, { host })).toThrow("--allow-anonymous");
    expect(cautionFor(DEFAULT_SETTINGS, { host, allowAnonymous: true })).toContain("no sign-in");
    expect(cautionFor(withTokens, { host })).toContain("no TLS");
    expect(cautionFor(withTokens, { host, tlsCert: "cert.pem" })).toBeUndefined();
  },
);

it.each([
  ['tokens: [{ name: a, role: admin, token: "${EMPTY}" }]', "the token is empty"],
  ['tokens: [{ name: a, role: admin, token: "se cret" }]', "no spaces"],
  ["tokens: [{ name: a, role: ingest, token: cret }, { name: b, role: admin, token: cret }]", "the same value"],
  ["trustedProxy: { userHeader: X-User, from: [proxy.example] }", "use an IP address"],
  ["trustedProxy: { userHeader: X-User, from: [0.0.0.0/0] }", "anyone name any user"],
])("refuses %s, and keeps the secret", (text, advice) => {
  const load = () => parseSettings(text, "f.yaml", { EMPTY: "" });
  expect(load).toThrow(advice);
  expect(load).not.toThrow("cret");
});

it("loads the deployments' configuration, with secrets that end in a line break", () => {
  const text = readFileSync(join(ROOT, "deploy/turnscope.yaml"), "utf8");
  const { tokens } = parseSettings(text, "f.yaml", { INGEST_TOKEN: "i\n", VIEWER_TOKEN: "v\r\n", ADMIN_TOKEN: "a" });
  expect(tokens.map(({ role, token }) => `${role} ${token}`)).toEqual(["ingest i", "viewer v", "admin a"]);
});

it("names what is wrong with the TLS files, and reads them as PowerShell saves them", async () => {
  const [{ cert, key }, other, locked] = [certificate(), certificate(), certificate(["-passout", "pass:phrase"])];
  const text = readFileSync(cert, "utf8");
  const load = (tlsCert, tlsKey) => loadTls({ tlsCert, tlsKey }, console);
  await expect(load(cert, undefined)).rejects.toThrow("both --tls-cert and --tls-key");
  await expect(load(`${cert}.gone`, key)).rejects.toThrow(`${cert}.gone: no such file`);
  await expect(load(key, cert)).rejects.toThrow(`${key}: --tls-cert takes a PEM file`);
  await expect(load(cert, other.key)).rejects.toThrow(`${other.key} is not the key of`);
  await expect(load(locked.cert, locked.key)).rejects.toThrow("has a passphrase");
  await expect(load(scratchFile("cut.pem", text.slice(0, 200)), key)).rejects.toThrow("the certificate is damaged");
  const saved = scratchFile("cert.pem", Buffer.from(`\uFEFF${text.replaceAll("\n", "\r\n")}`, "utf16le"));
  expect((await load(saved, key)).cert.toString()).toBe(text.replaceAll("\n", "\r\n"));
});
