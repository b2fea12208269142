import type { Agent } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** A proxy would take this for its own machine. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** By HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Undefined is a direct connection. */
export function proxyAgentFor(url: URL, signal: AbortSignal): Agent | undefined {
  const found = LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href);
  if (!found) return undefined;
  // To an address with no scheme the library adds the receiver's, where curl and the rest take http.
  const proxy = Object.values(process.env).includes(found) ? found : found.replace(/^https:/, "http:");
  return url.protocol === "https:" ? new HttpsProxyAgent(proxy, { signal }) : new HttpProxyAgent(proxy, { signal });
}
