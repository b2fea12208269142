import type { Settings } from "../settings";

/** A place in a content security policy that covers every address which the template can give. */
function sourceOf(template: string): string {
  const [, scheme = "https:", authority = ""] = /^(https?:)\/\/([^/?#]*)/.exec(template) ?? [];
  const wildcarded = `${scheme}//${authority.replace(/^.*\}[^.:]*/, "*")}`;
  const host = URL.canParse(wildcarded) ? new URL(wildcarded).host.replace(/^%2a/i, "*") : "";
  // A policy has no way to name an IPv6 address, or a host with an underscore.
  return /^(\*\.)?[a-z\d.-]+(:\d+)?$/.test(host) ? `${scheme}//${host}` : scheme;
}

/** The policy of one dashboard page, given the base64 SHA-256 of each of its inline scripts. */
export function pagePolicy(
  scriptHashes: readonly string[],
  { services, recordingOrigins }: Pick<Settings, "services" | "recordingOrigins">,
): string {
  const recordings = [
    ...Object.values(services).flatMap(({ recordingUrl }) => recordingUrl ?? []),
    ...recordingOrigins,
  ];
  return [
    "default-src 'none'",
    ["script-src 'self'", ...scriptHashes.map((hash) => `'sha256-${hash}'`)].join(" "),
    "style-src 'self'",
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    ["media-src 'self' blob:", ...new Set(recordings.map(sourceOf))].join(" "),
    "base-uri 'none'",
    "form-action 'self'",
    "frame-ancestors 'none'",
  ].join("; ");
}
