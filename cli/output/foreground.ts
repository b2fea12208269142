// What the commands that keep running do alike, as the process in a terminal.
import type { Turnscope } from "../../runtime/turnscope";

/** Resolves at SIGINT or SIGTERM. A terminal signals npm and its child, so one Ctrl+C can arrive twice. */
export const stopRequested = (): Promise<void> =>
  new Promise((resolve) => {
    let firstAtMs: number | undefined;
    const onSignal = (): void => {
      firstAtMs ??= Date.now();
      if (Date.now() - firstAtMs > 1000) process.kill(process.pid, "SIGKILL");
      resolve();
    };
    process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  });

export function stopSignal(): AbortSignal {
  const stopping = new AbortController();
  void stopRequested().then(() => stopping.abort());
  return stopping.signal;
}

export function announce(headline: string, { url, otlp, caution }: Turnscope, data: string, talkUrl?: string): void {
  const lines = [headline, `  Dashboard  ${url}`];
  if (talkUrl) lines.push(`  Talk       ${talkUrl}`);
  if (otlp) lines.push(`  OTLP/HTTP  ${otlp.httpUrl}/v1/traces`, `  OTLP/gRPC  ${otlp.grpcAddress}`);
  lines.push(`  Data       ${data}`);
  if (caution) lines.push(caution);
  console.log(lines.join("\n"));
}
