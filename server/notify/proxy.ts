import type { Agent } from "node:http";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";
import { getProxyForUrl } from "proxy-from-env";

/** A proxy would take this for its own machine. */
const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

/** By HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Undefined is a direct connection. */
export function proxyAgentFor(url: URL, signal: AbortSignal): Agent | undefined {
  const proxy = LOOPBACK.test(url.hostname) ? "" : getProxyForUrl(url.href);
  if (!proxy) return undefined;
  return url.protocol === "https:" ? new HttpsProxyAgent(proxy, { signal }) : new HttpProxyAgent(proxy, { signal });
}
