import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import fastifyStatic from "@fastify/static";
import type { FastifyInstance } from "fastify";
import { pagePolicy } from "../../lib/access/content-policy";
import type { Settings } from "../../lib/settings";

/** Next escapes "<" inside the scripts that it writes, so the first closing tag is the script's own. */
const INLINE_SCRIPT = /<script\b[^>]*>([^]*?)<\/script>/g;

/** Read for each request, so that a build under a running server still loads. A page is some tens of kB. */
const scriptHashesIn = (file: string): string[] =>
  [...readFileSync(file, "utf8").matchAll(INLINE_SCRIPT)].flatMap(([, code]) =>
    code ? [createHash("sha256").update(code).digest("base64")] : [],
  );

/** Serves the dashboard's static export. */
export async function addDashboard(server: FastifyInstance, root: string, settings: Settings): Promise<void> {
  // Not a scope of its own, since the server's not-found handler needs `sendFile`.
  server.addHook("onRoute", (route) => {
    if (route.url === "/*") route.config = { ...route.config, audience: "dashboard" };
  });
  await server.register(fastifyStatic, {
    root,
    redirect: true,
    cacheControl: false,
    setHeaders: (response, path) => {
      // Files under _next/static have their content's hash in their names.
      response.setHeader(
        "cache-control",
        /_next[\\/]static/.test(path) ? "public, max-age=31536000, immutable" : "no-cache",
      );
      // The settings too are read each time: the demo learns its recordings' address after start-up.
      if (path.endsWith(".html"))
        response.setHeader("content-security-policy", pagePolicy(scriptHashesIn(path), settings));
    },
  });
}
