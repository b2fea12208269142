import type { NextConfig } from "next";
import { PHASE_DEVELOPMENT_SERVER } from "next/constants";

export default function config(phase: string): NextConfig {
  if (phase === PHASE_DEVELOPMENT_SERVER) {
    const server = process.env.TURNSCOPE_URL ?? "http://127.0.0.1:4319";
    return { agentRules: false, rewrites: () => [{ source: "/api/:path*", destination: `${server}/api/:path*` }] };
  }
  // `npm test` checks types for the whole project, so the build need not do it again.
  return { output: "export", distDir: "dist/dashboard", trailingSlash: true, typescript: { ignoreBuildErrors: true } };
}
