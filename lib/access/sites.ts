// Keeps other web sites from using a visitor's browser against a server that only the visitor can reach.
import type { Denial } from "./roles";

export interface Site {
  publicUrl?: string;
  /** Further names, as `hostNameIn` gives them. */
  hosts: readonly string[];
}

type Headers = Partial<Record<"host" | "origin" | "sec-fetch-site", string | string[]>>;

/** The name in `name` or `name:port`, in lower case and without a last dot. */
export function hostNameIn(authority: string): string | undefined {
  if (/[\s/\\@?#*]/.test(authority) || !URL.canParse(`http://${authority}`)) return undefined;
  return new URL(`http://${authority}`).hostname.replace(/\.$/, "");
}

/** DNS rebinding needs a name that a stranger can point here, which none of these is. */
const NOT_REBINDABLE = /^(\d+\.\d+\.\d+\.\d+|\[.*\]|(.+\.)?localhost|host\.docker\.internal)$/;

function hostDenial(host: string, { publicUrl, hosts }: Site): Denial | undefined {
  const name = hostNameIn(host) ?? "";
  if (NOT_REBINDABLE.test(name) || hosts.includes(name)) return undefined;
  if (publicUrl && name === hostNameIn(new URL(publicUrl).host)) return undefined;
  return {
    code: "forbidden",
    message: `This server does not answer to the name "${host.slice(0, 100)}". If that is its name, give it in --public-url or --allowed-hosts.`,
  };
}

function originDenial(headers: Headers, { publicUrl }: Site): Denial | undefined {
  // Only the browser can set Sec-Fetch-Site, and it stays true through a proxy that rewrites Host, as `next dev` does.
  if (headers.origin === undefined || headers["sec-fetch-site"] === "same-origin") return undefined;
  const origin = String(headers.origin);
  if (URL.canParse(origin) && new URL(origin).host === String(headers.host).toLowerCase()) return undefined;
  if (publicUrl && origin === new URL(publicUrl).origin) return undefined;
  return {
    code: "forbidden",
    message: `A page at ${origin.slice(0, 100)} may not use this server. If that is the dashboard's address, give it in --public-url.`,
  };
}

export const siteDenial = (headers: Headers, site: Site): Denial | undefined =>
  hostDenial(String(headers.host ?? ""), site) ?? originDenial(headers, site);
