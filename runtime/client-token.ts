// The token that this process shows to a Turnscope server.
import { TOKEN_PATTERN, TOKEN_ADVICE } from "../lib/access/token-format";
import { InputError } from "../lib/base/errors";

let token: string | undefined;

/**
 * Sends the token with every later request: those of server-client.ts, and those of OpenTelemetry's exporters,
 * which read the variable when they are made, on worker threads too.
 */
export function presentToken(given: string | undefined): void {
  // A token read from a file often ends in a line break.
  token = given?.trim() || undefined;
  if (token === undefined) return;
  if (!TOKEN_PATTERN.test(token)) throw new InputError(`That cannot be a token: ${TOKEN_ADVICE}.`);
  const header = `authorization=${encodeURIComponent(`Bearer ${token}`)}`;
  const others = process.env.OTEL_EXPORTER_OTLP_TRACES_HEADERS;
  process.env.OTEL_EXPORTER_OTLP_TRACES_HEADERS = others ? `${others},${header}` : header;
}

export function withToken(request: RequestInit): RequestInit {
  const headers = new Headers(request.headers);
  if (token !== undefined) headers.set("authorization", `Bearer ${token}`);
  return { ...request, headers };
}
