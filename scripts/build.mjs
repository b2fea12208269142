// Builds the command, the agent's page, the kit and the dashboard. `node scripts/build.mjs cli` builds only that part.
import { cpSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { ROOT, run, runTool } from "./run.mjs";

/** @type {Record<string, () => Promise<unknown> | void>} */
const PARTS = {
  cli() {
    rmSync(`${ROOT}/dist/cli`, { recursive: true, force: true });
    cpSync(`${ROOT}/caller/utterances`, `${ROOT}/dist/cli/utterances`, { recursive: true });
    return build({
      absWorkingDir: ROOT,
      entryPoints: ["cli/main.ts", "cli/demo/history-worker.ts", "collector/threads/*-worker.ts"],
      entryNames: "[name]",
      outdir: "dist/cli",
      bundle: true,
      splitting: true,
      packages: "external",
      platform: "node",
      format: "esm",
      target: "node20.19",
      loader: { ".sql": "text" },
      sourcemap: true,
    });
  },
  page() {
    rmSync(`${ROOT}/dist/page`, { recursive: true, force: true });
    return build({
      absWorkingDir: ROOT,
      entryPoints: ["index.html", "page.css", "page.ts", "microphone.ts"].map((name) => `pipeline/page/${name}`),
      outdir: "dist/page",
      bundle: true,
      format: "esm",
      loader: { ".html": "copy" },
    });
  },
  kit: () => run(process.execPath, ["kit/build.mjs"]),
  dashboard: () => runTool("next/dist/bin/next", ["build"]),
};

const wanted = process.argv.slice(2);
for (const [name, buildPart] of Object.entries(PARTS)) {
  if (wanted.length === 0 || wanted.includes(name)) await buildPart();
}
