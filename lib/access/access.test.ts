import { expect, it } from "vitest";
import { pagePolicy } from "./content-policy";
import { siteDenial } from "./sites";

const SITE = { publicUrl: "https://voice.example", hosts: ["turnscope"] };
const LOCAL = "127.0.0.1:4319";

it.each([
  ["an IPv6 address", { host: "[::1]:4319" }, true],
  ["a listed name in capitals, with a last dot", { host: "TURNSCOPE.:4318" }, true],
  ["a name that begins like an address", { host: "127.0.0.1.other.example" }, false],
  ["a name that ends like localhost", { host: "notlocalhost" }, false],
  ["a name behind a user name", { host: "other.example@localhost" }, false],
  ["no name", {}, false],
  ["a rebound page", { host: "other.example", origin: "http://other.example", "sec-fetch-site": "same-origin" }, false],
  ["its own page", { host: LOCAL, origin: `http://${LOCAL}` }, true],
  ["its page behind a proxy", { host: LOCAL, origin: "https://voice.example" }, true],
  ["its page under next dev", { host: LOCAL, origin: "http://127.0.0.1:3000", "sec-fetch-site": "same-origin" }, true],
  ["a page on another port", { host: LOCAL, origin: "http://127.0.0.1:3000", "sec-fetch-site": "same-site" }, false],
  ["a sandboxed page", { host: LOCAL, origin: "null" }, false],
])("judges %s", (_name, headers, isLetIn) => {
  expect(siteDenial(headers, SITE) === undefined).toBe(isLetIn);
});

it.each([
  ["https://calls.example.com/{conversationId}.wav", "https://calls.example.com"],
  ["http://127.0.0.1:8000/{traceId}?sig=secret", "http://127.0.0.1:8000"],
  ["https://user:secret@calls.example.com/{traceId}", "https://calls.example.com"],
  ["https://call-{traceId}.example.com/a.wav", "https://*.example.com"],
  ["http://[::1]:8000/{traceId}", "http:"],
  ["https://a; script-src */{traceId}", "https:"],
])("lets a page play %s", (recordingUrl, source) => {
  const policy = pagePolicy([], { services: { a: { recordingUrl } }, recordingOrigins: ["https://*.store.example"] });
  expect(policy.split("; ")).toContain(`media-src 'self' blob: ${source} https://*.store.example`);
});
